package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// MaxParallel is the most pages that are requested at a time.
const MaxParallel = 16

// An Endpoint is a provider's API, read as the contract describes.
type Endpoint struct {
	URL    string
	Header http.Header // sent to URL's origin only
	// With any of these it is read in a way that Flyo cannot.
	Format   Format
	MaxPages int
	Paging   Paging          // its Total and NoTotal alone keep it within the contract
	Method   string          // empty means GET; any other must only read, since it is retried
	Body     json.RawMessage // may be nil
	Bridged  bool            // for any other reason, such as a token that Flyo cannot get

	// Streamed is set for a format whose bodies may take long to arrive.
	Streamed bool
	// Probe allows up to 4 more requests after a single page, to find pages that nothing announces.
	Probe bool
	// Parallel is how many pages may be requested at a time, up to [MaxParallel], if their requests can be foreseen
	// and the source says that they exist. The report is the same. Format must then be safe for concurrent use.
	Parallel int
	// CouldBeParallel, if set, is told how long a read without Parallel has waited for pages that could be foreseen.
	CouldBeParallel func(waited time.Duration)
}

// Paging says how to get from page to page, and where a body has its total.
// The zero value follows Link headers. The fields are the keys of source.paging in docs/sources.md.
type Paging = paging.Settings

// Describe implements [Source].
func (e Endpoint) Describe() Description {
	hasOwnPaging := e.Paging.Style != "" || e.Paging.Next != "" || e.MaxPages != 0
	isPlainGet := (e.Method == "" || e.Method == http.MethodGet) && e.Body == nil
	bridged := e.Bridged || e.Format != nil || hasOwnPaging || !isPlainGet
	return Description{Location: e.URL, Header: e.Header, Bridged: bridged, Paging: e.Paging}
}

// Read implements [Source].
func (e Endpoint) Read(ctx context.Context, in *Intake) (Stop, error) {
	w := &walk{endpoint: e, in: in, fetcher: newFetcher(e, in.run), maxPages: e.maxPages(), answered: map[string]int{}}
	defer w.fetcher.close()
	target, err := httpx.Parse(e.URL)
	if err != nil {
		return w.failed(Page{Number: 1, URL: e.URL}, err)
	}
	w.pager, err = paging.New(e.Paging, paging.Request{URL: target, Body: e.Body}, !in.run.about.Bridged)
	if err != nil {
		return "", err
	}
	stop, err := w.run(ctx)
	if w.couldBeParallel && e.CouldBeParallel != nil {
		e.CouldBeParallel(w.waited)
	}
	return stop, err
}

func (e Endpoint) maxPages() int {
	if e.Paging.Style != "" {
		return cmp.Or(e.MaxPages, paging.BridgedPages)
	}
	return cmp.Or(e.MaxPages, paging.ContractPages)
}
