package importer

import (
	"context"
	"net/http"
	"net/url"

	"github.com/flyo-import/flyo-import/internal/httpx"
)

// A response is one page as it came, or why it did not.
type response struct {
	httpx.Result
	header  http.Header
	body    []byte
	decoded *Decoded // in place of body, under a format
	err     error
}

// A fetcher gets pages into two buffers in turn, so that one page can arrive
// while the one before it is processed.
type fetcher struct {
	client  *httpx.Client
	format  Format
	decoded *Decoded // the last one given out
	limit   int64
	spare   []byte        // the buffer that is not being processed
	held    []byte        // the one that is
	pending chan response // set while a request runs ahead
	cancel  context.CancelFunc
}

// ahead starts the request that the next get would make.
func (f *fetcher) ahead(ctx context.Context, target *url.URL) {
	ctx, f.cancel = context.WithCancel(ctx)
	f.pending = make(chan response, 1)
	go func(done chan<- response, buffer []byte) { done <- f.fetch(ctx, target, buffer) }(f.pending, f.spare)
}

// get returns a page, which is good until the next call.
func (f *fetcher) get(ctx context.Context, target *url.URL) response {
	var got response
	if f.pending == nil {
		got = f.fetch(ctx, target, f.held)
	} else {
		got = <-f.pending
		f.cancel()
		f.pending, f.spare = nil, f.held
	}
	f.decoded.close()
	f.held, f.decoded = got.body, got.decoded
	return got
}

// close abandons a request that ran ahead in vain.
func (f *fetcher) close() {
	f.decoded.close()
	if f.pending != nil {
		f.cancel()
		<-f.pending
	}
}

func (f *fetcher) fetch(ctx context.Context, target *url.URL, buffer []byte) response {
	got := response{body: buffer}
	request := httpx.Request{URL: target, Header: http.Header{"Accept": {"application/json, text/json, */*;q=0.1"}}}
	if f.format != nil {
		request.Header.Set("Accept", "*/*")
	}
	got.Result, got.err = f.client.Do(ctx, request, func(r *http.Response) (err error) {
		got.header = r.Header
		got.body, got.decoded, err = readBody(got.body, r.Body, r.ContentLength, f.limit, f.format)
		return err
	})
	return got
}
