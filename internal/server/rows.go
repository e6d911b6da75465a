package server

import (
	"bytes"
	"context"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

// A rowWriter turns stored rows into those of the served feed.
type rowWriter struct {
	files   Files // may be nil
	copyURL func(name string) string

	fields []importer.FieldSummary
	types  map[string]normalize.Type
	copyOf func(url string) (name string)
}

func (w *rowWriter) prepare(ctx context.Context, feed *store.Feed) error {
	stored, err := feed.Mapping(ctx)
	if stored != nil {
		w.fields = stored.Fields
	}
	w.types = map[string]normalize.Type{}
	for _, field := range w.fields {
		w.types[field.Name] = normalize.Type(field.Type)
	}
	if err == nil && w.files != nil {
		w.copyOf, err = w.files.Copies(ctx, feed)
	}
	return err
}

// append puts a comma before each row but the first of a page. A row is not ready while it waits for a copy.
func (w *rowWriter) append(dst, id, data []byte, isFirst bool) (row []byte, isReady bool) {
	if !isFirst {
		dst = append(dst, ",\n"...)
	}
	dst = jsonx.AppendQuote(append(dst, `{"`+mapping.SourceID+`":`...), id)
	if isAsStored := !isFirst && w.files == nil && len(data) > len("{}") && bytes.IndexByte(data, '&') < 0; isAsStored {
		return append(append(dst, ','), data[1:]...), true
	}
	for name, value := range jsonx.Members(data) {
		dst = append(jsonx.AppendQuote(append(dst, ','), name), ':')
		switch kind, isMapped := w.types[name]; {
		case isMapped && kind.IsText():
			dst = normalize.AppendUnescaped(dst, value)
		case w.files != nil && kind.IsFile():
			if dst, isReady = w.appendFiles(dst, name, value); !isReady {
				return dst, false
			}
		default:
			dst = append(dst, value...)
		}
	}
	if isFirst {
		dst = w.appendAbsent(dst, data)
	}
	return append(dst, '}'), true
}

// appendFiles takes null, a URL or a list of them.
func (w *rowWriter) appendFiles(dst []byte, field string, value []byte) (_ []byte, isReady bool) {
	isReady = true
	served := jsonx.Rewrite(value, func(url string) string {
		if !w.files.NeedsCopy(field, url) {
			return url
		}
		name := w.copyOf(url)
		isReady = isReady && name != ""
		return w.copyURL(name)
	})
	return append(dst, served...), isReady
}

// appendAbsent is for the row in which Flyo finds the columns. It may be from before a field was mapped.
func (w *rowWriter) appendAbsent(dst, data []byte) []byte {
	has := jsonx.Object(data)
	for _, field := range w.fields {
		if has[field.Name] == nil && field.Name != mapping.SourceID {
			dst = append(jsonx.AppendQuote(append(dst, ','), field.Name), ":null"...)
		}
	}
	return dst
}
