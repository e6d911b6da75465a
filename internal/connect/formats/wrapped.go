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
	if !bytes.HasPrefix(rows, []byte("[")) && string(rows) != jsonx.Null {
		decoded.Problem = w.noRows(body)
	} else if w.Next != "" {
		decoded.Next, decoded.Problem = w.next(body)
	}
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

// next takes an absent value for the end, unless the URL is plainly elsewhere: a mistyped path would hide every page but the first.
func (w Wrapped) next(body []byte) (*string, *validate.Problem) {
	value, fix := jsonx.At(body, w.Next), validate.Text{EN: "set source.next to the path of the next page's URL", DE: "source.next auf den Pfad der nächsten URL setzen"}
	if value == nil {
		if path := findNext(body); path != "" && bytes.HasPrefix(jsonx.At(body, path), []byte(`"`)) {
			return nil, &validate.Problem{Rule: linkMalformed, Fix: &fix, Detail: validate.Text{
				EN: `there is nothing at "{1}"; did you mean "{2}"?`, DE: `unter "{1}" steht nichts; ist "{2}" gemeint?`}.With(w.Next, path)}
		}
	}
	switch text := jsonx.String(value); {
	case value == nil || text == jsonx.Null || text == "false":
		return new(""), nil
	case value[0] == '"':
		return new(strings.TrimSpace(text)), nil
	default:
		return nil, &validate.Problem{Rule: linkMalformed, Fix: &fix, Detail: validate.Text{
			EN: `"{1}" holds {2}, which is no URL`, DE: `"{1}" enthält {2}, keine URL`}.With(w.Next, text)}
	}
}

var (
	nextName = regexp.MustCompile(`(?i)(^|\.)next(_?page)?(_?(url|link))?(\.(href|url))?$`)
	nextURL  = regexp.MustCompile(`^("(https?:|\\?/|\?)|null)`)
)

// findNext returns the path in an object that looks like that of the next URL, or nothing.
func findNext(body []byte) (found string) {
	var search func(object []byte, prefix string, levels int)
	search = func(object []byte, prefix string, levels int) {
		for name, value := range jsonx.Members(object) {
			if path := prefix + jsonx.EscapeKey(name); value[0] == '{' && levels > 1 {
				search(value, path+".", levels-1)
			} else if found == "" && nextName.MatchString(path) && nextURL.Match(value) {
				found = path
			}
		}
	}
	if jsonx.TrimLeft(body)[0] == '{' {
		search(body, "", 4)
	}
	return found
}
