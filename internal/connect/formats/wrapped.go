package formats

import (
	"bytes"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// Wrapped is JSON that has its rows, and perhaps its next URL, at dotted paths.
type Wrapped struct{ Rows, Next string }

// Decode implements [importer.Format].
func (w Wrapped) Decode(r io.Reader) (*importer.Decoded, error) {
	body, err := httpx.ReadAll(nil, r, -1, math.MaxUint32)
	if err != nil {
		return nil, err
	}
	body, _, _ = check.BOM(body)
	if !jsonx.Valid(body) {
		p, _ := check.Diagnose(body)
		return &importer.Decoded{Problem: &p, JSON: true}, nil
	}
	decoded := &importer.Decoded{JSON: true}
	rows := jsonx.TrimLeft(body)
	if w.Rows != "" {
		rows = jsonx.At(body, w.Rows)
	}
	// null may be an empty list or a failure. Only a page that also says what is next is the former.
	if !bytes.HasPrefix(rows, []byte("[")) && (string(rows) != jsonx.Null || w.Next == "" || jsonx.At(body, w.Next) == nil) {
		decoded.Problem = w.noRows(body)
		return decoded, nil
	}
	decoded.Next, decoded.IfLast = w.next(body)
	for range jsonx.Members(rows) {
		decoded.Rows++
	}
	decoded.Parts = func(visit func([]byte, []importer.Note) error) error { return visit(rows, nil) }
	return decoded, nil
}

func (w Wrapped) noRows(body []byte) *validate.Problem {
	p := notArray.Because(validate.Text{EN: `there is no array at "{1}"`, DE: `unter "{1}" steht kein Array`}, w.Rows)
	p.Fix = &validate.Text{EN: "set source.rows to the path of the rows", DE: "source.rows auf den Pfad der Zeilen setzen"}
	if path, found := jsonx.FindRows(body); found {
		p.Fix = new(validate.Text{EN: `set source.rows to "{1}"`, DE: `source.rows auf "{1}" setzen`}.With(path))
	} else if jsonx.TrimLeft(body)[0] == '[' {
		p.Fix = &validate.Text{EN: "the body is the array, so remove source.rows", DE: "der Body ist das Array; source.rows entfernen"}
	}
	return &p
}

// next does not let a read end quietly at a page that plainly has another behind it.
func (w Wrapped) next(body []byte) (url *string, ifLast *validate.Problem) {
	fix := validate.Text{EN: "set source.next to the path of the next page's URL", DE: "source.next auf den Pfad der nächsten URL setzen"}
	var value []byte
	if w.Next != "" {
		value = jsonx.At(body, w.Next)
	}
	switch text := jsonx.String(value); {
	case value == nil:
		if path := findNext(body); path != "" && bytes.HasPrefix(jsonx.At(body, path), []byte(`"`)) {
			ifLast = new(linkMalformed.Because(validate.Text{
				EN: `the body has a next URL at "{1}", which source.next does not name`, DE: `der Body hat unter "{1}" eine nächste URL, die source.next nicht nennt`}, path).FixedBy(fix))
		} else if path := findKey(body, moreName, moreValue); path != "" && w.Next == "" {
			ifLast = new(linkMalformed.Because(validate.Text{EN: `"{1}" says that there are more pages`, DE: `laut "{1}" gibt es weitere Seiten`}, path).FixedBy(validate.Text{
				EN: "send the next page's URL, in the body or in a Link header; a bare cursor or page number cannot be followed",
				DE: "die URL der nächsten Seite senden, im Body oder in einem Link-Header; einem blossen Cursor oder einer Seitenzahl können wir nicht folgen"}))
		}
		return nil, ifLast
	case text == jsonx.Null || text == "false":
		return new(""), nil
	case value[0] == '"' && (strings.TrimSpace(text) == "" || strings.ContainsAny(text, "/?")): // anything else is a cursor
		return new(strings.TrimSpace(text)), nil
	default:
		return new(""), new(linkMalformed.Because(validate.Text{EN: `"{1}" holds {2}, which is no URL`, DE: `"{1}" enthält {2}, keine URL`}, w.Next, text).FixedBy(fix))
	}
}

var (
	nextName  = regexp.MustCompile(`(?i)(^|\.)next(_?page)?(_?(url|link))?(\.(href|url))?$`)
	nextURL   = regexp.MustCompile(`^("(https?:|\\?/|\?)|null)`)
	moreName  = regexp.MustCompile(`(?i)(^|\.)(has_?(more|next(_?page)?)|next(_?page)?(_?(cursor|token))?)$`)
	moreValue = regexp.MustCompile(`^(true|[1-9]|"[^"])`)
)

// findNext returns the path in an object that looks like that of the next URL, or nothing.
func findNext(body []byte) string { return findKey(body, nextName, nextURL) }

func findKey(body []byte, name, holds *regexp.Regexp) (found string) {
	var search func(object []byte, prefix string, levels int)
	search = func(object []byte, prefix string, levels int) {
		for key, value := range jsonx.Members(object) {
			if path := prefix + jsonx.EscapeKey(key); value[0] == '{' && levels > 1 {
				search(value, path+".", levels-1)
			} else if found == "" && name.MatchString(path) && holds.Match(value) {
				found = path
			}
		}
	}
	if jsonx.TrimLeft(body)[0] == '{' {
		search(body, "", 4)
	}
	return found
}
