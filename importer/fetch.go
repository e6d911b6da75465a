package importer

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/flyo-import/flyo-import/internal/check"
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

	decoded *Decoded // the last one given out
	spare   []byte   // the buffer that is not being processed
	held    []byte   // the one that is
	pending *flight  // the next request, if that is certain and under way

	guesses     []*flight // in its place, under Endpoint.Parallel
	setbacks    int
	isThrottled atomic.Bool // the server has answered 429
}

func newFetcher(e Endpoint, r *run) *fetcher {
	return &fetcher{client: r.client, endpoint: e, limit: r.options.MaxPageSize}
}

// ahead starts the request that the next get will be for.
func (f *fetcher) ahead(ctx context.Context, request paging.Request) {
	f.pending = f.launch(ctx, request, f.spare, false)
}

// get returns a page, which is good until the next call.
func (f *fetcher) get(ctx context.Context, request paging.Request) (got response) {
	if f.pending != nil {
		<-f.pending.done
		got, f.pending = f.pending.got, nil
		f.spare = f.held
	} else if guessed, ok := f.takeGuess(request); ok {
		got = guessed
	} else {
		got = f.fetch(ctx, request, f.held, false)
	}
	f.decoded.close()
	f.held = got.body
	f.decoded = got.decoded
	return got
}

// close abandons the requests that ran ahead in vain.
func (f *fetcher) close() {
	f.decoded.close()
	if f.pending != nil {
		f.pending.abandon()
	}
	f.dropGuesses()
}

func (f *fetcher) fetch(ctx context.Context, request paging.Request, buffer []byte, isGuess bool) response {
	got := response{request: request, body: buffer}
	outgoing := f.httpRequest(request)
	outgoing.IsGuess = isGuess
	got.Result, got.err = f.client.Do(ctx, outgoing, func(r *http.Response) (err error) {
		got.status = r.StatusCode
		got.header = r.Header
		if r.StatusCode == http.StatusNoContent {
			got.body = append(got.body[:0], "[]"...)
			return nil
		}
		got.body, got.decoded, err = readBody(got.body, r.Body, r.ContentLength, f.limit, f.endpoint.Format)
		return err
	})
	f.noteThrottling(got.err)
	if got.Retried != nil {
		f.noteThrottling(got.Retried)
	}
	return got
}

func (f *fetcher) httpRequest(page paging.Request) httpx.Request {
	request := httpx.JSON(f.endpoint.Method, page.URL, page.Body)
	request.Follow = true
	request.IsPage = true
	request.Streamed = f.endpoint.Streamed
	request.Header.Set("Accept", check.AcceptedTypes)
	if f.endpoint.Format != nil {
		request.Header.Set("Accept", "*/*")
	}
	return request
}
