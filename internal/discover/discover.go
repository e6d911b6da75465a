// Package discover works out how a source is read: its format, its rows, its total and its paging.
package discover

import (
	"cmp"
	"mime"
	"net/http"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/formats"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// A Result is what was found. The zero value is a source within the contract, or one that we cannot read.
type Result struct {
	Shape      config.Shape
	URL        string   // if set, the first request must be for this one
	OtherRows  []string // the paths that might hold the rows too
	Unfollowed string   // why there may be more pages, if no way to them was found
	// SparePaging is a way of paging that the server knows, and that the feed does not need yet.
	SparePaging paging.Settings
	ContentType string // that of a JSON body, if Flyo would refuse it
}

// IsBridged reports whether we can read the source only in a way that Flyo cannot.
func (r Result) IsBridged() bool { return r.Shape != config.Shape{} || r.ContentType != "" }

// Saved looks at a saved page. body must be whole if it is JSON.
func Saved(body []byte) Result {
	result, page, _ := examine(paging.Page{Number: 1}, body)
	if page != nil {
		facts := page.Facts()
		result.Shape.Paging = paging.Settings{Next: nextPath(facts), Total: totalPath(facts, page.Rows, false)}
	}
	return result
}

// examine finds the format and the rows. It returns the page with them, or nil if they cannot be read.
func examine(page paging.Page, body []byte) (result Result, _ *paging.Page, rows []byte) {
	settings, readable := formats.Recognise(formats.Head{Bytes: body, Charset: charsetOf(page.Header)})
	if !readable {
		return Result{}, nil, nil
	}
	if settings.Kind().Name == formats.JSON {
		text, _, _ := check.BOM(body)
		if !jsonx.Valid(text) {
			return Result{}, nil, nil
		}
		settings.Rows, result.OtherRows = findRows(text)
		if _, wrong := check.ContentType(page.Header.Get("Content-Type"), body); wrong && page.URL != nil {
			result.ContentType = cmp.Or(page.Header.Get("Content-Type"), "no content type")
		}
	}
	if settings.Name == formats.XML {
		settings.Rows, result.OtherRows = formats.FindElements(body, settings.Encoding)
	}
	result.Shape.Format = settings
	rows, page.JSON = decode(settings, body)
	if rows == nil {
		return result, nil, nil
	}
	page.RowsAt = settings.Rows
	for range jsonx.Members(rows) {
		page.Rows++
	}
	return result, &page, rows
}

func charsetOf(header http.Header) string {
	_, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return parameters["charset"]
}

// findRows returns the likeliest path, and the others that have rows.
func findRows(body []byte) (path string, others []string) {
	for i, candidate := range envelope.FindRows(body) {
		if i == 0 {
			path = candidate.Path
		} else if candidate.Rows > 0 {
			others = append(others, candidate.Path)
		}
	}
	return path, others
}
