package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

const (
	maxPages    = 100 // the contract's
	minPageSize = 1000
)

func (s *Server) feed(w http.ResponseWriter, r *http.Request) {
	name, query := r.PathValue("name"), r.URL.Query()
	at, ok := parseCursor(query.Get("cursor"))
	switch {
	case !s.mayRead(r, name):
		w.Header().Set("WWW-Authenticate", "Bearer")
		Refuse(w, http.StatusUnauthorized, "send the token as ?token= or as a bearer token")
	case s.Feeds[name] == nil:
		Refuse(w, http.StatusNotFound, "there is no such feed")
	case !ok:
		Refuse(w, http.StatusBadRequest, "this is not the cursor of a next link")
	default:
		s.servePage(&feedPage{w: w, request: r, at: at, link: func(next cursor) string {
			link := url.Values{"cursor": {next.String()}}
			if query.Has("token") {
				link.Set("token", query.Get("token"))
			}
			return s.BaseURL(r) + "/feeds/" + url.PathEscape(name) + "?" + link.Encode()
		}}, name)
	}
}

func (s *Server) servePage(page *feedPage, name string) {
	w, ctx := page.w, page.request.Context()
	err := s.Feeds[name].Store.View(ctx, name, func(feed *store.Feed) error { return page.write(ctx, feed) })
	switch {
	case err == nil:
	case page.rows > 0:
		panic(http.ErrAbortHandler) // the client must not take half a page for a whole one
	case errors.Is(err, errPlaceLost):
		Refuse(w, http.StatusConflict, err.Error())
	default:
		for _, header := range []string{"Link", "ETag", "Last-Modified"} {
			w.Header().Del(header)
		}
		s.StoreDown(w, page.request, err)
	}
}

type feedPage struct {
	w       http.ResponseWriter
	request *http.Request
	at      cursor
	link    func(cursor) string
	fields  []importer.FieldSummary
	text    map[string]bool
	rows    int
}

func (p *feedPage) write(ctx context.Context, feed *store.Feed) (err error) {
	if p.at.after, err = p.at.resolve(ctx, feed); err != nil {
		return err
	}
	if p.at.page == 1 {
		count, err := feed.Count(ctx)
		if err != nil {
			return err
		} else if count == 0 {
			// Flyo refuses [] anyway, and any other reader might take it as an order to delete everything.
			Refuse(p.w, http.StatusServiceUnavailable, "the feed has no rows yet")
			return nil
		}
		p.at.size = max(minPageSize, (count+maxPages-1)/maxPages)
	}
	if p.at.page >= maxPages {
		p.at.size = math.MaxInt
	} else if last, err := feed.PageEnd(ctx, p.at.after, p.at.size); err != nil {
		return err
	} else if last != "" {
		p.w.Header().Set("Link", "<"+p.link(cursorAfter(last, p.at.page+1, p.at.size))+`>; rel="next"`)
	}
	pulse, err := feed.Pulse(ctx)
	if err != nil {
		return err
	}
	if isCurrent := setValidators(p.w, p.request, pulse.Modified); isCurrent {
		p.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	return p.writeRows(ctx, feed)
}

func (p *feedPage) writeRows(ctx context.Context, feed *store.Feed) error {
	if err := p.readMapping(ctx, feed); err != nil {
		return err
	}

	p.w.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriterSize(p.w, 64<<10)
	_ = out.WriteByte('[') // Flush repeats the error
	var row []byte
	if err := feed.Page(ctx, p.at.after, p.at.size, func(id, data []byte) error {
		row = p.appendRow(row[:0], id, data)
		_, err := out.Write(row)
		return err
	}); err != nil {
		return err
	}
	_, _ = out.WriteString("]\n")
	return out.Flush()
}

func (p *feedPage) readMapping(ctx context.Context, feed *store.Feed) error {
	stored, err := feed.Mapping(ctx)
	if stored != nil {
		p.fields, p.text = stored.Fields, map[string]bool{}
	}
	for _, field := range p.fields {
		p.text[field.Name] = normalize.Type(field.Type).IsText()
	}
	return err
}

func (p *feedPage) appendRow(dst, id, data []byte) []byte {
	if p.rows++; p.rows > 1 {
		dst = append(dst, ",\n"...)
	}
	dst = jsonx.AppendQuote(append(dst, `{"`+mapping.SourceID+`":`...), id)
	if p.rows > 1 && len(data) > len("{}") && bytes.IndexByte(data, '&') < 0 {
		return append(append(dst, ','), data[1:]...)
	}
	for name, value := range jsonx.Members(data) {
		dst = append(jsonx.AppendQuote(append(dst, ','), name), ':')
		if p.text[name] {
			dst = normalize.AppendUnescaped(dst, value)
		} else {
			dst = append(dst, value...)
		}
	}
	if p.rows == 1 {
		// Flyo finds the columns here, and this row may be from before a field was mapped.
		has := jsonx.Object(data)
		for _, field := range p.fields {
			if has[field.Name] == nil && field.Name != mapping.SourceID {
				dst = append(jsonx.AppendQuote(append(dst, ','), field.Name), ":null"...)
			}
		}
	}
	return append(dst, '}')
}
