package importer

import (
	"context"
	"net/http"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// A response is one page as it came, or why it did not.
type response struct {
	httpx.Result
	request paging.Request
	status  int
	header  http.Header
	body    []byte
	decoded *Decoded // in place of body, under a format
	err     error
}

// A fetcher gets pages into two buffers in turn, so that one page can arrive
// while the one before it is processed.
type fetcher struct {
	client   *httpx.Client
	endpoint Endpoint
	limit    int64

	decoded *Decoded      // the last one given out
	spare   []byte        // the buffer that is not being processed
	held    []byte        // the one that is
	pending chan response // set while a request runs ahead
	cancel  context.CancelFunc
}

func newFetcher(e Endpoint, r *run) *fetcher {
	return &fetcher{client: r.client, endpoint: e, limit: r.options.MaxPageSize}
}

// ahead starts the request that the next get will be for.
func (f *fetcher) ahead(ctx context.Context, request paging.Request) {
	ctx, f.cancel = context.WithCancel(ctx)
	f.pending = make(chan response, 1)
	go func(done chan<- response, buffer []byte) { done <- f.fetch(ctx, request, buffer) }(f.pending, f.spare)
}

// get returns a page, which is good until the next call.
func (f *fetcher) get(ctx context.Context, request paging.Request) response {
	var got response
	if f.pending == nil {
		got = f.fetch(ctx, request, f.held)
	} else {
		got = <-f.pending
		f.cancel()
		f.pending = nil
		f.spare = f.held
	}
	f.decoded.close()
	f.held = got.body
	f.decoded = got.decoded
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

func (f *fetcher) fetch(ctx context.Context, request paging.Request, buffer []byte) response {
	got := response{request: request, body: buffer}
	got.Result, got.err = f.client.Do(ctx, f.httpRequest(request), func(r *http.Response) (err error) {
		got.status = r.StatusCode
		got.header = r.Header
		if r.StatusCode == http.StatusNoContent {
			got.body = append(got.body[:0], "[]"...)
			return nil
		}
		got.body, got.decoded, err = readBody(got.body, r.Body, r.ContentLength, f.limit, f.endpoint.Format)
		return err
	})
	return got
}

func (f *fetcher) httpRequest(page paging.Request) httpx.Request {
	request := httpx.JSON(f.endpoint.Method, page.URL, page.Body)
	request.Follow = true
	request.Streamed = f.endpoint.Streamed
	request.Header.Set("Accept", "application/json, text/json, */*;q=0.1")
	if f.endpoint.Format != nil {
		request.Header.Set("Accept", "*/*")
	}
	return request
}
