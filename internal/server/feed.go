package server

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/internal/store"
)

const (
	maxPages     = 100 // the contract's
	minPageSize  = 1000
	maxPageBytes = 32 << 20

	// So many pages are read from the stores at a time, which leaves connections for other work.
	pagesAtOnce = 4
)

// Flyo refuses [] anyway, and any other reader might take it as an order to delete everything.
var errNoRows = errors.New("the feed has no rows yet")

func (s *Server) feed(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	at, ok := parseCursor(r.URL.Query().Get("cursor"))
	switch {
	case !s.mayRead(r, name):
		w.Header().Set("WWW-Authenticate", "Bearer")
		Refuse(w, http.StatusUnauthorized, "send the token as ?token= or as a bearer token")
	case s.Feeds[name] == nil:
		Refuse(w, http.StatusNotFound, "there is no such feed")
	case !ok:
		Refuse(w, http.StatusBadRequest, "this is not the cursor of a next link")
	default:
		s.servePage(w, r, name, at)
	}
}

// servePage has the whole page before it sends any of it, so no connection to the store waits for a slow client.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request, name string, at cursor) {
	page := &feedPage{request: r, at: at}
	defer page.body.Close()
	err := s.reading.Acquire(r.Context(), 1)
	if err == nil {
		func() {
			defer s.reading.Release(1)
			err = s.Feeds[name].Store.View(r.Context(), name, func(feed *store.Feed) error { return page.read(r.Context(), feed) })
		}()
	}
	switch {
	case errors.Is(err, errNoRows):
		Refuse(w, http.StatusServiceUnavailable, err.Error())
	case errors.Is(err, errPlaceLost):
		Refuse(w, http.StatusConflict, err.Error())
	case err != nil:
		s.StoreDown(w, r, err)
	default:
		if page.last != "" {
			next := url.Values{"cursor": {cursorAfter(page.last, page.at.page+1, page.at.size).String()}}
			w.Header().Set("Link", "<"+s.feedURL(r, name, "", next)+`>; rel="next"`)
		}
		page.send(w)
	}
}

// feedURL returns the URL of a feed or of a path below it. It keeps the token of the request's query.
func (s *Server) feedURL(r *http.Request, name, below string, query url.Values) string {
	if given := r.URL.Query(); given.Has("token") {
		query.Set("token", given.Get("token"))
	}
	return s.BaseURL(r) + "/feeds/" + url.PathEscape(name) + below + "?" + query.Encode()
}

type feedPage struct {
	request *http.Request
	at      cursor

	version version
	body    spool.Buffer
	last    string // the id at which it ends, if more rows follow
}

func (p *feedPage) read(ctx context.Context, feed *store.Feed) (err error) {
	if p.at.after, err = p.at.resolve(ctx, feed); err != nil {
		return err
	}
	if p.at.page == 1 {
		if p.at.size, err = pageSize(ctx, feed); err != nil {
			return err
		}
	}
	pulse, err := feed.Pulse(ctx)
	if err != nil {
		return err
	}
	p.version = versionOf(p.request, pulse.Modified)
	return p.readRows(ctx, feed)
}

// pageSize leaves some of the pages for those that end early by their bytes.
func pageSize(ctx context.Context, feed *store.Feed) (int, error) {
	count, bytes, err := feed.Size(ctx)
	if err != nil {
		return 0, err
	}
	if count == 0 {
		return 0, errNoRows
	}
	pages := max(1, maxPages-int(bytes/maxPageBytes))
	return max(minPageSize, (count+pages-1)/pages), nil
}

var errPageIsFull = errors.New("the page is full")

func (p *feedPage) readRows(ctx context.Context, feed *store.Feed) error {
	writer, err := newRowWriter(ctx, feed)
	if err != nil {
		return err
	}
	mayEnd := p.at.page < maxPages
	limit := math.MaxInt
	if mayEnd {
		limit = min(p.at.size, math.MaxInt32) + 1
	}
	var row, lastID []byte
	rows := 0
	_, _ = io.WriteString(&p.body, "[") // it fits in memory
	err = feed.Page(ctx, p.at.after, limit, func(id, data []byte) error {
		row = writer.append(row[:0], id, data, rows == 0)
		isFull := rows == p.at.size || p.body.Len()+int64(len(row)+len(pageEnd)) > maxPageBytes
		if isFull && mayEnd && rows > 0 {
			p.last = string(lastID)
			return errPageIsFull
		}
		rows++
		lastID = append(lastID[:0], id...)
		_, err := p.body.Write(row)
		return err
	})
	if err != nil && !errors.Is(err, errPageIsFull) {
		return err
	}
	_, err = io.WriteString(&p.body, pageEnd)
	return err
}

const pageEnd = "]\n"

func (p *feedPage) send(w http.ResponseWriter) {
	p.version.setHeaders(w)
	if p.version.isKnownTo(p.request) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.FormatInt(p.body.Len(), 10))
	if _, err := io.Copy(w, io.NewSectionReader(&p.body, 0, p.body.Len())); err != nil {
		panic(http.ErrAbortHandler) // the client must not take half a page for a whole one
	}
}
