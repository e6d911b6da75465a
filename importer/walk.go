package importer

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/paging"
	"github.com/flyo-import/flyo-import/validate"
)

// Behind a larger page we do not read ahead, so that only one is in memory.
const maxReadAhead = 32 << 20

// A walk is one read of an endpoint. It makes the requests that the pager names.
type walk struct {
	endpoint Endpoint
	in       *Intake
	fetcher  *fetcher
	pager    paging.Pager
	maxPages int

	answered map[string]int // the page that each URL gave, while links are followed
	contents []pageContent  // of each page, while a parameter is set
	pastFlyo bool           // Flyo would not have got to the current page
	empties  []Page         // the empty pages since the last one with rows

	waited          time.Duration // for pages
	couldBeParallel bool

	home            *url.URL // where the first page came from
	uncredentialled []Page   // those that were asked for elsewhere, without the credentials
}

func (w *walk) run(ctx context.Context) (Stop, error) {
	step := paging.Step{Next: new(w.pager.First())}
	for number := 1; ; number++ {
		page, stop, err := w.visit(ctx, number, step)
		if stop == "" && err == nil {
			step, stop = w.stepAfter(page)
		}
		if stop == StopLastPage && number == 1 && err == nil {
			err = w.probe(ctx, page)
		}
		if err != nil {
			return "", err
		}
		if stop != "" {
			w.reportDroppedCredentials()
			return stop, nil
		}
		w.runAhead(ctx, page, *step.Next)
	}
}

// runAhead starts the requests that are likely to follow a page.
func (w *walk) runAhead(ctx context.Context, a *arrival, next paging.Request) {
	forecaster, canForecast := w.pager.(paging.Forecaster)
	isSequential := w.endpoint.Parallel <= 1
	if !canForecast || isSequential && w.couldBeParallel {
		return
	}
	most := min(max(w.endpoint.Parallel, 2), MaxParallel, w.maxPages-a.page.Number)
	expected := forecaster.Forecast(&a.response, next, w.in.tally, most)
	if isSequential {
		w.couldBeParallel = len(expected) > 1
	} else {
		w.fetcher.guess(ctx, expected)
	}
}

func (w *walk) followsLinks() bool { return w.endpoint.Paging.Style == "" }

// visit requests a page and takes its rows. It returns a stop if the read cannot go on from there.
func (w *walk) visit(ctx context.Context, number int, step paging.Step) (*arrival, Stop, error) {
	asked := time.Now()
	got := w.get(ctx, step)
	w.waited += time.Since(asked)
	page := Page{Number: number, URL: got.request.URL.String(), Body: got.body, CutLine: got.CutLine}
	w.checkOrigin(got, page)
	if got.err != nil {
		stop, err := w.afterFailure(got, page)
		return nil, stop, err
	}
	if got.Retried != nil {
		p, _ := check.Request(requestRetried, got.Retried)
		w.in.Warn(p, page)
	}
	if stop := w.checkRedirect(got, page); stop != "" {
		return nil, stop, nil
	}
	if !w.checkContentType(got, page) {
		return nil, StopInvalidPage, nil
	}
	a := w.arrive(got, page)
	if stop := w.judge(a); stop != "" {
		return nil, stop, nil
	}
	w.readAhead(ctx, a)

	repeatsBefore := w.repeatedIDs()
	rows, ok, err := w.in.receive(a)
	setsParameter := !w.followsLinks() && number > 1
	hasOnlyRepeats := w.in.reshaper == nil && w.repeatedIDs()-repeatsBefore == rows
	switch {
	case !ok || err != nil:
		return nil, StopInvalidPage, err
	case rows == 0:
		w.empties = append(w.empties, page)
	case setsParameter && hasOnlyRepeats:
		w.failRepeat(hasNoNewRow, page)
		return nil, StopCycle, nil
	default:
		w.empties = nil
	}
	if rows > 0 && w.pastFlyo {
		w.in.noteBreach(validate.ClausePagination)
	}
	return a, "", nil
}

// get requests a page. If that brings no rows and the step has another spelling, it tries that once.
func (w *walk) get(ctx context.Context, step paging.Step) response {
	got := w.fetcher.get(ctx, *step.Next)
	if step.Otherwise == nil || w.bringsNewRows(got) {
		return got
	}
	wasAnswered := got.err == nil
	got = w.fetcher.get(ctx, *step.Otherwise)
	if wasAnswered && httpx.StatusOf(got.err)/100 == 4 {
		return w.fetcher.get(ctx, *step.Next) // so the first spelling was the right one
	}
	return got
}

func (w *walk) arrive(got response, page Page) *arrival {
	a := w.in.newArrival(page, paging.Page{Request: got.request, URL: got.URL, Status: got.status, Header: got.header}, got.decoded)
	if got.decoded == nil {
		a.response.JSON, _, _ = check.BOM(got.body) // it has been checked by the time of the pager's Next
	}
	return a
}

func (w *walk) checkContentType(got response, page Page) bool {
	if got.status == http.StatusNoContent {
		return true
	}
	p, wrong := check.ContentType(got.header.Get("Content-Type"), got.body)
	if got.decoded != nil && !got.decoded.JSON {
		if wrong {
			w.in.noteBreach(validate.ClauseContentType)
		}
		return true
	}
	findings := w.in.run.findings
	findings.Checked(validate.ClauseContentType)
	switch {
	case wrong && findings.Severity(p.Rule) == validate.Error:
		w.in.Fail(p, page)
		return false
	case wrong:
		w.in.Warn(p, page)
	}
	return true
}

// readAhead asks for the next page while this one is processed.
func (w *walk) readAhead(ctx context.Context, a *arrival) {
	foreseer, canForesee := w.pager.(paging.Foreseer)
	// A request beside the guesses could fail for their sake, and its retry would show in the report.
	if !canForesee || w.endpoint.Parallel > 1 {
		return
	}
	isPlainArray := a.decoded == nil && looksLikeRows(a.page.Body)
	if !isPlainArray || a.page.Number == w.maxPages {
		return
	}
	if request, ok := foreseer.Foresee(&a.response); ok {
		w.fetcher.ahead(ctx, request)
	}
}

// looksLikeRows is a glance at both ends of a page. It keeps the usual bad
// pages (empty, cut off, not JSON) from causing a request that Flyo would not make.
func looksLikeRows(body []byte) bool {
	body, _, _ = check.BOM(body)
	body = bytes.TrimSpace(body)
	isArray := bytes.HasPrefix(body, []byte("[")) && bytes.HasSuffix(body, []byte("]"))
	return isArray && len(body) <= maxReadAhead && jsonx.IsObject(body[1:])
}

var (
	linksOnward = validate.Text{EN: "page {1} links onward", DE: "Seite {1} verlinkt weiter"}
	goesOn      = validate.Text{EN: "nothing shows an end by page {1}", DE: "bis Seite {1} zeigt nichts ein Ende an"}
)

var stops = map[paging.Ending]Stop{
	paging.LastPage: StopLastPage, paging.SelfLink: StopSelfLink, paging.Cycle: StopCycle, paging.BadLink: StopRequestFailed,
}

// stepAfter asks the pager what follows a page that was taken. It returns a stop if nothing does.
func (w *walk) stepAfter(a *arrival) (paging.Step, Stop) {
	step := w.pager.Next(&a.response, w.in.tally)
	isEmpty := a.response.Rows == 0
	if step.Next == nil && step.Problem == nil && a.decoded != nil {
		step.Problem = a.decoded.IfLast
	}
	if isEmpty && w.endsAtEmptyPage(step) {
		return step, StopEmptyPage
	}

	w.in.run.findings.Checked(validate.ClausePagination)
	if !isEmpty { // Flyo does not look at the links of an empty page
		for _, p := range step.Warnings {
			w.in.Warn(p, a.page)
		}
	}
	switch {
	case step.Problem != nil:
		w.failPaging(*step.Problem, a.page)
		return step, stops[step.Ending]
	case step.Next == nil:
		return step, stops[step.Ending]
	case a.page.Number == w.maxPages && w.followsLinks():
		w.failPaging(pageLimit.Because(linksOnward, strconv.Itoa(w.maxPages)), a.page)
		return step, StopPageLimit
	case a.page.Number == w.maxPages:
		w.failPaging(pageLimit.Because(goesOn, strconv.Itoa(w.maxPages)), a.page)
		return step, StopPageLimit
	}
	w.in.tally.Followed()
	w.pastFlyo = w.pastFlyo || !w.flyoGetsPast(a)
	return step, ""
}

// flyoGetsPast reports whether Flyo would get from this page to the next.
func (w *walk) flyoGetsPast(a *arrival) bool {
	if !w.in.run.about.Bridged {
		return true
	}
	return a.page.Number < paging.ContractPages && httpx.NextLink(a.response.Header.Values("Link"), a.response.URL).Found
}

func (w *walk) failPaging(p validate.Problem, page Page) {
	w.in.report(p, page, check.Place{Incomplete: true, Clause: validate.ClausePagination})
}
