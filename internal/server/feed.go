package server

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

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
var (
	errNoRows    = errors.New("the feed has no rows yet")
	errNoneReady = errors.New("all rows of the feed are outdated, or wait for a copy of their files; run an import")
)

func (s *Server) feed(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if !s.admit(w, r, name) {
		return
	}
	if at, ok := parseCursor(r.URL.Query().Get("cursor")); ok {
		s.servePage(w, r, name, at)
	} else {
		Refuse(w, http.StatusBadRequest, "this is not the cursor of a next link")
	}
}

// servePage has the whole page before it sends any of it, so no connection to the store waits for a slow client.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request, name string, at cursor) {
	page := &feedPage{request: r, at: at, rows: rowWriter{files: s.Feeds[name].Files}}
	token := s.openingToken(r, name)
	page.rows.copyURL = func(file string) string { return s.feedURL(r, name, "/files/"+file, url.Values{}, token) }
	defer page.body.Close()
	err := s.reading.Acquire(r.Context(), 1)
	if err == nil {
		func() {
			defer s.reading.Release(1)
			err = s.Feeds[name].Store.View(r.Context(), name, func(feed *store.Feed) error { return page.read(r.Context(), feed) })
		}()
	}
	switch {
	case errors.Is(err, errNoRows), errors.Is(err, errNoneReady):
		Refuse(w, http.StatusServiceUnavailable, err.Error())
	case errors.Is(err, errPlaceLost):
		Refuse(w, http.StatusConflict, err.Error())
	case err != nil:
		s.StoreDown(w, r, err)
	default:
		if page.last != "" {
			next := url.Values{"cursor": {cursorAfter(page.last, page.at.page+1, page.at.size).String()}}
			w.Header().Set("Link", "<"+s.feedURL(r, name, "", next, r.URL.Query().Get("token"))+`>; rel="next"`)
		}
		page.send(w)
	}
}

// feedURL returns the URL of a feed or of a path below it, with a token if that is set.
func (s *Server) feedURL(r *http.Request, name, below string, query url.Values, token string) string {
	if token != "" {
		query.Set("token", token)
	}
	return strings.TrimSuffix(s.BaseURL(r)+"/feeds/"+url.PathEscape(name)+below+"?"+query.Encode(), "?")
}

type feedPage struct {
	request *http.Request
	at      cursor
	rows    rowWriter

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
	feedState, err := feed.FeedState(ctx)
	if err != nil {
		return err
	}
	if err := p.readRows(ctx, feed); err != nil {
		return err
	}
	p.version, err = versionOf(feedState.Modified, io.NewSectionReader(&p.body, 0, p.body.Len()))
	return err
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
	if err := p.rows.prepare(ctx, feed); err != nil {
		return err
	}
	mayEnd := p.at.page < maxPages
	var row, lastID []byte
	rows := 0
	_, _ = io.WriteString(&p.body, "[") // it fits in memory
	err := feed.EachCurrent(ctx, p.at.after, min(p.at.size, math.MaxInt32)+1, func(id, data []byte) error {
		var isReady bool
		if row, isReady = p.rows.append(row[:0], id, data, rows == 0); !isReady {
			return nil
		}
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
	if rows == 0 && p.at.page == 1 {
		return errNoneReady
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
