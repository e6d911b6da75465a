package formats

import (
	"bytes"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// A row stands in its page's array.
const rowDepth = 2

// A rowWriter turns a row's elements into JSON. Each depth is that of the value to be written.
type rowWriter struct {
	out  []byte
	text []byte
	row  *element
}

func (w *rowWriter) value(e *element, depth int) error {
	switch {
	case e.isNil:
		w.out = append(w.out, jsonx.Null...)
	case len(e.attributes) == 0 && len(e.children) == 0:
		w.out = jsonx.AppendQuote(w.out, w.textOf(e))
	default:
		return w.object(e, depth)
	}
	return nil
}

func (w *rowWriter) object(e *element, depth int) error {
	if depth > jsonx.MaxDepth {
		return tooDeep(e.line)
	}
	w.out = append(w.out, '{')
	for _, a := range e.attributes {
		w.out = appendKey(w.out, a.name)
		w.out = jsonx.AppendQuote(w.out, a.value)
	}
	for _, group := range e.children {
		w.out = appendKey(w.out, group[0].name)
		if err := w.group(group, depth+1); err != nil {
			return err
		}
	}
	losesOrder := e.interleaved && e != w.row
	if e.hasText || losesOrder || e.isXHTML() {
		w.out = appendKey(w.out, textKey)
		w.out = jsonx.AppendQuote(w.out, w.textOf(e))
	}
	w.out = append(w.out, '}')
	if len(w.out) > maxRow { // each level may repeat the text of those below it
		return rowTooLong(w.row.line)
	}
	return nil
}

// group writes the children of one name.
func (w *rowWriter) group(group []*element, depth int) error {
	if len(group) == 1 {
		return w.value(group[0], depth)
	}
	if depth > jsonx.MaxDepth {
		return tooDeep(group[0].line)
	}
	w.out = append(w.out, '[')
	for i, e := range group {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.value(e, depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, ']')
	return nil
}

// isXHTML is true of Atom's way to embed markup.
func (e *element) isXHTML() bool {
	return slices.ContainsFunc(e.attributes, func(a attribute) bool { return a.name == "@type" && a.value == "xhtml" })
}

// textOf drops the space around a value. Between children, space is layout, so each run
// of it becomes one space. Only in XHTML does a block end a line.
func (w *rowWriter) textOf(e *element) []byte {
	text := bytes.Trim(w.text[e.from:e.to], xmlSpace+string(rune(lineMark)))
	if len(e.children) == 0 {
		return text
	}
	lineEnd := byte(' ')
	if e.isXHTML() {
		lineEnd = '\n'
	}
	words := make([]byte, 0, len(text))
	for line := range bytes.SplitSeq(text, []byte{lineMark}) {
		gap := lineEnd
		for word := range bytes.FieldsFuncSeq(line, isXMLSpace) {
			if len(words) > 0 {
				words = append(words, gap)
			}
			words = append(words, word...)
			gap = ' '
		}
	}
	return words
}

// appendKey starts a member of the object that is being written.
func appendKey(out []byte, name string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	out = jsonx.AppendQuote(out, name)
	return append(out, ':')
}
