package importer

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

const (
	sniffBytes  = 16 << 10 // room for the licence that may stand before an <svg>
	maxFileSize = 1 << 30
)

// inspectOrRecall asks the cache first, and tells it of a file that passes.
func (r *run) inspectOrRecall(address string, column *mapping.Column) (normalize.Content, error) {
	target, err := httpx.Parse(address)
	if err != nil {
		return "", err
	}
	cache := r.options.FileCache
	if cache == nil {
		return inspect(r.ctx, r.client, target, column.Name, r.options.Files)
	}
	key := fmt.Sprintf("%s-%s-%.16x", r.options.Files, column.Type, r.client.Fingerprint(target, column.Name))
	if content, found := cache.Recall(key); found {
		return normalize.Content(content), nil
	}
	content, err := inspect(r.ctx, r.client, target, column.Name, r.options.Files)
	if _, isWrong := content.Check(column.Type); err == nil && !isWrong {
		cache.Remember(key, string(content))
	}
	return content, err
}

// inspect finds out what is behind a URL. It uses GET, as Flyo does: signed
// URLs and many CDNs refuse a HEAD.
func inspect(ctx context.Context, client *httpx.Client, target *url.URL, field string, depth FileCheck) (normalize.Content, error) {
	var content normalize.Content
	read := func(r *http.Response) (err error) {
		content, err = sniff(r, depth)
		return err
	}
	request := httpx.Request{
		URL: target, Scope: field, Header: http.Header{"Accept": {"*/*"}},
		IsFile: true, Queued: true, GivesUp: true, Streamed: depth == Download,
	}
	if depth == Probe {
		// A server that honours the range keeps the connection usable. Any other is hung up on.
		request.Header.Set("Range", "bytes=0-"+strconv.Itoa(sniffBytes-1))
	}
	_, err := client.Do(ctx, request, read)
	if depth == Probe && mayRefuseRange(httpx.StatusOf(err)) {
		request.Header.Del("Range")
		_, err = client.Do(ctx, request, read)
	}
	return content, err
}

// mayRefuseRange is false for the statuses that surely have another cause.
func mayRefuseRange(status int) bool {
	switch status {
	case 0, http.StatusUnauthorized, http.StatusNotFound, http.StatusGone, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	}
	return true
}

func sniff(r *http.Response, depth FileCheck) (normalize.Content, error) {
	tooLarge := &httpx.Error{Cause: httpx.TooLarge, Limit: maxFileSize}
	_, total, _ := strings.Cut(r.Header.Get("Content-Range"), "/")
	if size, _ := strconv.ParseInt(total, 10, 64); max(size, r.ContentLength) > maxFileSize {
		return "", tooLarge
	}
	head, err := io.ReadAll(io.LimitReader(r.Body, sniffBytes))
	if isPartOfPacked := r.Uncompressed && r.StatusCode == http.StatusPartialContent; isPartOfPacked && len(head) > 0 {
		err = nil // the range ends where it ends, and not where the packed data does
	}
	if err == nil && depth == Download {
		var rest int64
		rest, err = io.Copy(io.Discard, io.LimitReader(r.Body, maxFileSize))
		if int64(len(head))+rest > maxFileSize {
			err = tooLarge
		}
	}
	return normalize.Sniff(head), err
}
