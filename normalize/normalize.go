// Package normalize turns one JSON value into the form that is stored, and
// names the problems that it meets on the way. It makes no requests.
package normalize

import (
	"bytes"
	"fmt"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/suggest"
	"github.com/flyo-import/flyo-import/validate"
)

// A Type is how a field's values are read. The zero value reads as Text.
type Type string

// The types. All but Raw are Flyo's own.
const (
	Text     Type = "text"
	Textarea Type = "textarea"
	Date     Type = "date"
	Datetime Type = "datetime"
	File     Type = "file"
	Image    Type = "image"
	Raw      Type = "raw" // any JSON value, kept as it is
)

// ParseType also takes Flyo's names datepicker and datetimepicker.
func ParseType(name string) (Type, error) {
	switch t := Type(name); t {
	case Text, Textarea, Date, Datetime, File, Image, Raw:
		return t, nil
	case "datepicker":
		return Date, nil
	case "datetimepicker":
		return Datetime, nil
	}
	return "", fmt.Errorf("unknown type %q%s", name,
		suggest.OneOf(name, []string{"text", "textarea", "date", "datetime", "file", "image", "raw"}))
}

// A Normalizer reads the values of one field. It reuses its buffers, so it is for one goroutine.
type Normalizer struct {
	Type        Type
	Zone        *time.Location // nil reads times in UTC and leaves days as written
	DayFirst    *bool          // decides 04/12/2026; nil calls it ambiguous
	Spreadsheet bool           // the values are from a table, where 46124 is a day in 2026 and not a time in 1970

	problems                    []validate.Problem
	unquoted, stripped, spelled []byte
	days                        map[string]time.Time // what dateparse has read; a feed names the same days over and over
}

// Append appends the stored form of a valid JSON value, as JSON. That is null
// for a blank value or an empty slice, and nothing for one that cannot be read.
// The problems are good until the next call.
func (n *Normalizer) Append(dst, value []byte) ([]byte, []validate.Problem) {
	n.problems = n.problems[:0]
	switch {
	case len(value) == 0 || value[0] == 'n':
		return append(dst, jsonx.Null...), nil
	case n.Type == Raw:
		return jsonx.AppendCanonical(dst, value), nil
	case value[0] == '{':
		n.report(valueType.Because(validate.Text{EN: "an object", DE: "ein Objekt"}))
		return dst, n.problems
	case value[0] == '[':
		n.report(valueType.Because(validate.Text{EN: "an array", DE: "ein Array"}))
		return dst, n.problems
	}
	if n.Type != Date && n.Type != Datetime && n.Type != File && n.Type != Image {
		dst = n.appendText(dst, value)
		return dst, n.problems
	}
	switch text := jsonx.Text(value, &n.unquoted); {
	case Blank(text):
		dst = append(dst, jsonx.Null...)
	case n.Type == File || n.Type == Image:
		dst = n.appendURL(dst, text)
	default:
		dst = n.appendDate(dst, text)
	}
	return dst, n.problems
}

func (n *Normalizer) report(p validate.Problem) { n.problems = append(n.problems, p) }

// Blank reports whether text has nothing but spaces, no-break ones included.
func Blank(text []byte) bool {
	if len(text) > 0 && ' ' < text[0] && text[0] < utf8.RuneSelf {
		return false
	}
	return len(bytes.TrimLeftFunc(text, isSpace)) == 0
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
