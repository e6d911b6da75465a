package importer

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/paging"
	"github.com/flyo-import/flyo-import/validate"
)

// This file tells the ways in which servers end a feed from the ways in which they fail.

var refusalsPastEnd = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable}

var (
	redirectsBack = validate.Text{EN: "it redirects to page {1}", DE: "sie leitet auf Seite {1} weiter"}
	rowsFollow    = validate.Text{
		EN: "this page is empty, and page {2} has {1:row|rows}",
		DE: "diese Seite ist leer, und Seite {2} hat {1:Zeile|Zeilen}",
	}
	repeatsPage = validate.Text{EN: "it has the same rows as page {1}", DE: "sie hat dieselben Zeilen wie Seite {1}"}
	hasNoNewRow = validate.Text{
		EN: "all of its rows were on earlier pages",
		DE: "alle ihre Zeilen standen schon auf früheren Seiten",
	}
	repeatsTheFirst = validate.Text{
		EN: `it has the same rows as page 1, so the parameter "{1}" may be ignored`,
		DE: `sie hat dieselben Zeilen wie Seite 1; vielleicht wird der Parameter "{1}" ignoriert`,
	}
	fixRepeat = validate.Text{
		EN: "send other rows on each page, and an empty page after the last",
		DE: "auf jeder Seite andere Zeilen senden und nach der letzten eine leere Seite",
	}
	checkParameter = validate.Text{
		EN: "check source.paging; only if the server is known to repeat its last page past the end, set source.paging.end to repeats",
		DE: "source.paging prüfen; nur wenn der Server nach dem Ende bekanntermassen seine letzte Seite wiederholt, source.paging.end auf repeats setzen",
	}
	setEndRefused = validate.Text{
		EN: "check source.paging; only if the server is known to answer so past its last page, set source.paging.end to refused",
		DE: "source.paging prüfen; nur wenn der Server nach seiner letzten Seite bekanntermassen so antwortet, source.paging.end auf refused setzen",
	}
)

// afterFailure decides whether a failed request went past the end, or leaves the read incomplete.
func (w *walk) afterFailure(got response, page Page) (Stop, error) {
	status := httpx.StatusOf(got.err)
	failure, _ := errors.AsType[*httpx.Error](got.err)
	isRefusal := page.Number > 1 && slices.Contains(refusalsPastEnd, status) && !envelope.NamesOtherCause(failure.Body)
	isGone := status == http.StatusGone && !envelope.NamesOtherCause(failure.Body)
	switch {
	case len(w.empties) > 0 && (isRefusal || isGone):
		return StopEmptyPage, nil
	case isRefusal && w.in.tally.MayBePastEnd(paging.EndRefused):
		return StopLastPage, nil
	case isRefusal && !w.followsLinks():
		p, _ := check.Request(requestFailed, got.err)
		w.in.Fail(p.ForOperator(setEndRefused), page)
		return StopRequestFailed, nil
	}
	if p, lost := w.lostQueryCredential(got); lost {
		w.in.Fail(p, page)
		return StopRequestFailed, nil
	}
	return w.failed(page, got.err)
}

func (w *walk) failed(page Page, err error) (Stop, error) {
	p, ok := check.Request(requestFailed, err)
	if !ok {
		return "", err
	}
	w.in.Fail(p, page)
	if failure, _ := errors.AsType[*httpx.Error](err); failure.Cause == httpx.TooLarge {
		return StopInvalidPage, nil
	}
	return StopRequestFailed, nil
}

// checkRedirect stops at a link that was redirected to an earlier page.
func (w *walk) checkRedirect(got response, page Page) Stop {
	if !w.followsLinks() {
		return ""
	}
	earlier := w.answered[httpx.Identity(got.URL)]
	switch {
	case earlier > 0 && len(w.empties) > 0:
		return StopEmptyPage
	case earlier > 0:
		w.in.Fail(pageCycle.Because(redirectsBack, strconv.Itoa(earlier)), page)
		return StopCycle
	}
	w.answered[httpx.Identity(got.request.URL)] = page.Number
	w.answered[httpx.Identity(got.URL)] = page.Number
	return ""
}

// endsAtEmptyPage reports whether an empty page is the end, given the step that the pager names after it.
func (w *walk) endsAtEmptyPage(step paging.Step) bool {
	leadsBack := step.Ending == paging.Cycle
	if step.Problem != nil && !leadsBack {
		return false
	}
	if step.Next != nil && len(w.empties) <= w.in.tally.MaxEmptyPages() {
		return false
	}
	if step.Next != nil || leadsBack || !w.followsLinks() {
		w.in.tally.Followed()
	}
	return true
}

// judge looks at a page before its rows count. It returns a stop if they must not.
func (w *walk) judge(a *arrival) Stop {
	if w.followsLinks() {
		return w.judgeBehindEmpty(a)
	}
	if a.page.Number > 1 && a.lacksRows() && w.mayLeaveOutRows(a) {
		a.decoded.Problem = nil
	}
	content := w.summarize(a.page.Body, a.decoded)
	earlier := w.pageWith(content)
	w.contents = append(w.contents, content)
	repeatsLast := earlier == a.page.Number-1-len(w.empties)
	switch {
	case earlier == 0:
		return ""
	case w.endpoint.Paging.End == paging.EndRepeats, repeatsLast && w.in.tally.MayBePastEnd(paging.EndRepeats):
		return StopLastPage
	case a.page.Number == 2:
		w.failRepeat(repeatsTheFirst.With(w.endpoint.Paging.Parameter), a.page)
	default:
		w.failRepeat(repeatsPage.With(strconv.Itoa(earlier)), a.page)
	}
	return StopCycle
}

// mayLeaveOutRows reports whether a page without the key of the rows is an empty one. It could be a failure too.
func (w *walk) mayLeaveOutRows(a *arrival) bool {
	return a.facts.Last || w.in.tally.MayBePastEnd(paging.EndRefused)
}

// judgeBehindEmpty reports rows that Flyo would never see, since it stops at an empty page.
func (w *walk) judgeBehindEmpty(a *arrival) Stop {
	if len(w.empties) == 0 {
		return ""
	}
	rows := w.summarize(a.page.Body, a.decoded).rows
	if rows == 0 {
		return ""
	}
	w.in.Fail(pageGap.Because(rowsFollow, strconv.Itoa(rows), strconv.Itoa(a.page.Number)), w.empties[0])
	return StopEmptyPage
}

func (w *walk) failRepeat(detail validate.Text, page Page) {
	p := validate.Problem{Rule: pageCycle, Detail: detail}
	w.in.Fail(p.FixedBy(fixRepeat).ForOperator(checkParameter), page)
}

// repeatedIDs counts the rows so far that had the id of an earlier one.
func (w *walk) repeatedIDs() int {
	if w.in.run.pipeline == nil {
		return 0
	}
	return w.in.run.pipeline.identify.repeats
}
