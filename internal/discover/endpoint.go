package discover

import (
	"context"
	"net/http"
	"net/url"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/formats"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// An Endpoint is a URL to examine. Every request is for that URL with at most one parameter changed, or for its own next link.
type Endpoint struct {
	URL     *url.URL
	Client  *httpx.Client
	MaxSize int64 // of a JSON body
}

// Examine reads the first page, and tries ways to the second. An error is that of the first request.
func (e Endpoint) Examine(ctx context.Context) (Result, error) {
	first := paging.Page{Number: 1, Request: paging.Request{URL: e.URL}}
	var body []byte
	var whole bool
	answer, err := e.Client.Do(ctx, request(e.URL), func(r *http.Response) (err error) {
		first.Status = r.StatusCode
		first.Header = r.Header
		body, whole, err = ReadHead(r.Body, e.MaxSize)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	first.URL = answer.URL

	result, page, rows := examine(first, body)
	if page != nil && whole {
		probe := &paging.Probe{First: page, Rows: rows, Fetch: e.fetcher(ctx, result.Shape.Format)}
		result.findPaging(probe)
	}
	return result, ctx.Err()
}

func request(target *url.URL) httpx.Request {
	return httpx.Request{URL: target, Header: http.Header{"Accept": {check.AcceptedTypes}}}
}

func (e Endpoint) fetcher(ctx context.Context, format formats.Settings) func(paging.Request) ([]byte, error) {
	return func(page paging.Request) ([]byte, error) {
		attempt := request(page.URL)
		attempt.Once = true // a retry would be one request more
		reply, err := e.Client.Call(ctx, attempt)
		switch {
		case err != nil:
			return nil, err
		case reply.Status == http.StatusNoContent:
			return []byte("[]"), nil
		}
		rows, _ := decode(format, reply.Body)
		return rows, nil
	}
}
