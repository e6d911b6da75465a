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
	fields []importer.FieldSummary
	isText map[string]bool
}

func newRowWriter(ctx context.Context, feed *store.Feed) (*rowWriter, error) {
	w := &rowWriter{isText: map[string]bool{}}
	stored, err := feed.Mapping(ctx)
	if stored != nil {
		w.fields = stored.Fields
	}
	for _, field := range w.fields {
		w.isText[field.Name] = normalize.Type(field.Type).IsText()
	}
	return w, err
}

// append puts a comma before each row but the first of a page.
func (w *rowWriter) append(dst, id, data []byte, isFirst bool) []byte {
	if !isFirst {
		dst = append(dst, ",\n"...)
	}
	dst = jsonx.AppendQuote(append(dst, `{"`+mapping.SourceID+`":`...), id)
	if isAsStored := !isFirst && len(data) > len("{}") && bytes.IndexByte(data, '&') < 0; isAsStored {
		return append(append(dst, ','), data[1:]...)
	}
	for name, value := range jsonx.Members(data) {
		dst = append(jsonx.AppendQuote(append(dst, ','), name), ':')
		if w.isText[name] {
			dst = normalize.AppendUnescaped(dst, value)
		} else {
			dst = append(dst, value...)
		}
	}
	if isFirst {
		dst = w.appendAbsent(dst, data)
	}
	return append(dst, '}')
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
