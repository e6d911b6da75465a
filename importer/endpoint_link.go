package importer

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

// A link is where a page leads. It is worked out before the page is checked,
// and reported only once the page counts.
type link struct {
	url      *url.URL
	stop     Stop // empty if url is to be followed
	warnings []validate.Problem
	failure  *validate.Problem
}

var nextIs = validate.Text{EN: "next is {1}", DE: "next ist {1}"}

func (w *walk) findNext(got response, number int) link {
	next := httpx.NextLink(got.header.Values("Link"), got.URL)
	if body := got.decoded; body != nil && body.Next != nil {
		next = httpx.Next{Found: *body.Next != "", Target: *body.Next}
	}
	switch {
	case next.Malformed != "":
		return link{stop: StopLastPage, failure: new(linkMalformed.Because(validate.Text{EN: "Link: {1}", DE: "Link: {1}"}, next.Malformed))}
	case !next.Found && got.decoded != nil:
		return link{stop: StopLastPage, failure: got.decoded.IfLast}
	case !next.Found:
		return link{stop: StopLastPage}
	}
	target, err := httpx.Resolve(got.URL, next.Target)
	if err != nil {
		p, _ := check.Request(requestFailed, err)
		return link{stop: StopRequestFailed, failure: &p}
	}

	l := link{url: target}
	if !strings.HasPrefix(strings.ToLower(next.Target), target.Scheme+"://") && !w.in.run.about.Bridged {
		l.warnings = append(l.warnings, linkRelative.Because(nextIs, next.Target).Sending(target.String()))
	}
	if !httpx.SameOrigin(got.URL, target) {
		l.warnings = append(l.warnings, linkOrigin.Because(nextIs, target.String()))
	}
	switch earlier := w.seen[httpx.Identity(target)]; {
	case earlier == number:
		l.stop, l.warnings = StopSelfLink, append(l.warnings, selfLink.Because(nextIs, target.String()))
	case earlier > 0:
		l.stop, l.failure = StopCycle, new(pageCycle.Because(
			validate.Text{EN: "next is page {1} again", DE: "next ist wieder Seite {1}"}, strconv.Itoa(earlier)))
	case number == w.maxPages:
		l.stop, l.failure = StopPageLimit, new(pageLimit.Because(
			validate.Text{EN: "page {1} links onward", DE: "Seite {1} verlinkt weiter"}, strconv.Itoa(number)))
	}
	return l
}

func (w *walk) report(l link, page Page) {
	w.in.run.findings.Checked(validate.ClausePagination)
	for _, p := range l.warnings {
		w.in.Warn(p, page)
	}
	if l.failure != nil {
		w.in.add(*l.failure, page, check.Place{Incomplete: true, Clause: validate.ClausePagination})
	}
}
