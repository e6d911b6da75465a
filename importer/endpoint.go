package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

const (
	maxPages = 100 // the contract's
	// Behind a larger page we do not read ahead, so that only one is in memory.
	maxReadAhead = 32 << 20
)

// An Endpoint is a provider's API, read as the contract describes.
type Endpoint struct {
	URL    string
	Header http.Header // sent to URL's origin only
	// With either of these it is read in a way that Flyo cannot.
	Format   Format
	MaxPages int
}

// Describe implements [Source].
func (e Endpoint) Describe() Description {
	return Description{Location: e.URL, Header: e.Header, Bridged: e.Format != nil || e.MaxPages != 0}
}

// Read implements [Source].
func (e Endpoint) Read(ctx context.Context, in *Intake) (Stop, error) {
	w := &walk{
		in: in, seen: map[string]int{}, maxPages: cmp.Or(e.MaxPages, maxPages),
		fetcher: fetcher{client: in.run.client, format: e.Format, limit: in.run.options.MaxPageSize},
	}
	defer w.close()
	target, err := httpx.Parse(e.URL)
	if err != nil {
		return w.failed(Page{Number: 1, URL: e.URL}, err)
	}
	for number := 1; ; number++ {
		var stop Stop
		if target, stop, err = w.step(ctx, number, target); err != nil {
			return "", err
		} else if stop != "" {
			w.checkTotal()
			return stop, nil
		}
	}
}

// A walk is one read of an endpoint.
type walk struct {
	fetcher
	in       *Intake
	seen     map[string]int // the page that each URL gave
	maxPages int
	total    string // the header that advertised the rows
}

// step takes one page, and returns the next one's URL or why there is none.
func (w *walk) step(ctx context.Context, number int, target *url.URL) (*url.URL, Stop, error) {
	got := w.get(ctx, target)
	page := Page{Number: number, URL: target.String(), Body: got.body}
	if got.err != nil {
		stop, err := w.failed(page, got.err)
		return nil, stop, err
	}
	if got.Retried != nil {
		p, _ := check.Request(requestRetried, got.Retried)
		w.in.Warn(p, page)
	}
	if earlier := w.seen[httpx.Identity(got.URL)]; earlier > 0 {
		w.in.Fail(pageCycle.Because(validate.Text{EN: "it redirects to page {1}", DE: "sie leitet auf Seite {1} weiter"}, strconv.Itoa(earlier)), page)
		return nil, StopCycle, nil
	}
	w.seen[httpx.Identity(target)], w.seen[httpx.Identity(got.URL)] = number, number
	if !w.checkContentType(got, page) {
		return nil, StopInvalidPage, nil
	}

	next := w.findNext(got, number)
	if next.stop == "" && worthReadingAhead(got.body) {
		w.ahead(ctx, next.url)
	}
	rows, ok, err := w.in.take(page, got.decoded)
	switch {
	case !ok || err != nil:
		return nil, StopInvalidPage, err
	case rows == 0:
		return nil, StopEmptyPage, w.lookBehind(ctx, next, page)
	}
	w.noteTotal(got.header)
	w.report(next, page)
	return next.url, next.stop, nil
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

func (w *walk) checkContentType(got response, page Page) bool {
	if got.decoded != nil && !got.decoded.JSON {
		return true
	}
	findings := w.in.run.findings
	findings.Checked(validate.ClauseContentType)
	p, wrong := check.ContentType(got.header.Get("Content-Type"), got.body)
	switch {
	case wrong && findings.Severity(p.Rule) == validate.Error:
		w.in.Fail(p, page)
		return false
	case wrong:
		w.in.Warn(p, page)
	}
	return true
}

// worthReadingAhead is a glance at both ends of a page. It keeps the usual bad
// pages (empty, cut off, not JSON) from causing a request that Flyo would not make.
func worthReadingAhead(body []byte) bool {
	body, _, _ = check.BOM(body)
	body = bytes.TrimSpace(body)
	return len(body) <= maxReadAhead && bytes.HasPrefix(body, []byte("[")) && bytes.HasSuffix(body, []byte("]")) &&
		bytes.HasPrefix(jsonx.TrimLeft(body[1:]), []byte("{"))
}

// lookBehind asks for the page after an empty one, where Flyo would have stopped.
func (w *walk) lookBehind(ctx context.Context, next link, empty Page) error {
	if next.stop == StopPageLimit {
		w.report(next, empty)
	}
	if next.stop != "" {
		return nil
	}
	got := w.get(ctx, next.url)
	if got.err != nil || w.seen[httpx.Identity(got.URL)] > 0 {
		return ctx.Err()
	}
	var behind int
	if body, _, _ := check.BOM(got.body); got.decoded != nil {
		behind = got.decoded.Rows
	} else if scanned, ok := w.in.consumer.mapper().Scan(body); ok {
		behind = scanned.Rows
	}
	if behind > 0 {
		w.in.Fail(pageGap.Because(validate.Text{
			EN: "this page is empty, and the next has {1:row|rows}", DE: "diese Seite ist leer, und die nächste hat {1:Zeile|Zeilen}",
		}, strconv.Itoa(behind)), empty)
	}
	return nil
}

// noteTotal keeps the highest count that any page advertises: if it fell during
// the read, rows have moved to pages that were already read.
func (w *walk) noteTotal(header http.Header) {
	if w.in.run.findings.Severity(totalMismatch) == validate.Off {
		return
	}
	for _, name := range []string{"X-Total-Count", "X-WP-Total", "X-Pagination-Total-Count", "Content-Range"} {
		for value := range strings.SplitSeq(strings.Join(header.Values(name), ","), ",") { // a proxy may repeat a header
			if name == "Content-Range" && !strings.HasPrefix(value, "bytes") {
				_, value, _ = strings.Cut(value, "/")
			}
			if n, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && n >= 0 && (w.in.advertised == nil || n > *w.in.advertised) {
				w.in.advertised, w.total = &n, name
			}
		}
	}
}

func (w *walk) checkTotal() {
	if in := w.in; in.advertised != nil && in.rows < *in.advertised {
		in.Fail(totalMismatch.Because(validate.Text{
			EN: "Flyo would import {1:} of {2:row|rows} ({3})", DE: "Flyo würde {1:} von {2:Zeile|Zeilen} importieren ({3})",
		}, strconv.Itoa(in.rows), strconv.Itoa(*in.advertised), w.total), Page{Number: in.pages})
	}
}
