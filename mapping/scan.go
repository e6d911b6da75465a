package mapping

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// A page counts whole or not at all, so no row may be handed on before its last
// byte is known to be good. One pass checks the page and notes where the mapped
// values are. A page that needs more notes than this is read twice instead.
const maxSpans = 1 << 21

// A span is where a value is in the page. The zero value means absent.
type span struct{ start, end uint32 }

// A scanner finds the mapped values of rows, on tokens.
type scanner struct {
	tree
	body  []byte
	dec   *jsontext.Decoder
	spans []span // tree.slots for each row
	row   []span
}

// A Page is a JSON array of objects that has been checked to its end.
type Page struct {
	Rows      int
	FirstKeys bool // the first row has a key

	body    []byte
	noted   int // the rows whose spans the scanner holds
	scanner *scanner
}

// page reports whether body is a valid array of objects.
func (s *scanner) page(body []byte) (Page, bool) {
	page := Page{body: body, scanner: s}
	s.body, s.dec, s.spans = body, jsonx.NewDecoder(body), s.spans[:0]
	if open, err := s.dec.ReadToken(); err != nil || open.Kind() != '[' || uint64(len(body)) > math.MaxUint32 {
		return page, false
	}
	if s.dec.PeekKind() == '{' {
		page.FirstKeys = !bytes.HasPrefix(jsonx.TrimLeft(jsonx.TrimLeft(body[s.dec.InputOffset():])[1:]), []byte("}"))
	}
	for ; s.dec.PeekKind() == '{'; page.Rows++ {
		if len(s.spans) < maxSpans {
			page.noted++
			if !s.nextRow() {
				return page, false
			}
		} else if !s.value(nil) {
			return page, false
		}
	}
	if closing, err := s.dec.ReadToken(); err != nil || closing.Kind() != ']' {
		return page, false
	}
	_, err := s.dec.ReadToken()
	return page, errors.Is(err, io.EOF)
}

// each calls visit with the spans of every row, until it returns false.
func (p Page) each(visit func(row []span) bool) {
	s := p.scanner
	for i := range p.noted {
		if !visit(s.spans[i*s.slots:][:s.slots]) {
			return
		}
	}
	if p.noted == p.Rows {
		return
	}
	s.dec = jsonx.NewDecoder(p.body)
	_, _ = s.dec.ReadToken()
	for range p.noted {
		s.value(nil)
	}
	for range p.Rows - p.noted {
		if s.spans = s.spans[:p.noted*s.slots]; !s.nextRow() || !visit(s.row) {
			return
		}
	}
}

func (s *scanner) nextRow() bool {
	if len(s.spans) > maxSpans/16 && cap(s.spans) < maxSpans {
		// One step leaves no copies behind, and what is never written stays virtual.
		s.spans = append(make([]span, 0, maxSpans+2*s.slots), s.spans...)
	}
	s.spans = slices.Grow(s.spans, s.slots)[:len(s.spans)+s.slots]
	s.row = s.spans[len(s.spans)-s.slots:]
	clear(s.row)
	_, err := s.dec.ReadToken()
	return err == nil && s.members(&s.root)
}

// members reads the rest of an object.
func (s *scanner) members(n *node) bool {
	for i := 0; ; i++ {
		// A token is cheaper than a peek and a value, and its bytes are in the page.
		start := s.dec.InputOffset()
		if _, err := s.dec.ReadToken(); err != nil {
			return false
		}
		token := s.body[start:s.dec.InputOffset()]
		if token[len(token)-1] == '}' {
			return true
		}
		var child *node
		if i < len(n.recent) && bytes.Equal(n.recent[i].token, token) {
			child = n.recent[i].child
		} else {
			child = s.member(n, i, token)
		}
		if !s.value(child) {
			return false
		}
	}
}

// elements reads the rest of an array.
func (s *scanner) elements(n *node) bool {
	for i := 0; s.dec.PeekKind() != ']'; i++ {
		if !s.value(n.element(i)) {
			return false
		}
	}
	_, err := s.dec.ReadToken()
	return err == nil
}

// value reads the next value. n is nil if no path leads through it.
func (s *scanner) value(n *node) bool {
	if n != nil && len(n.children) > 0 {
		s.forget(n)
		if kind := s.dec.PeekKind(); kind == '{' || kind == '[' {
			return s.container(n, kind)
		}
	}
	value, err := s.dec.ReadValue()
	if err != nil || value[0] != '"' && len(value) > jsonx.MaxDepth/2 && jsonx.TooDeep(value, s.dec.StackDepth()) {
		return false
	}
	if n != nil {
		end := uint32(s.dec.InputOffset())
		s.row[n.slot] = span{end - uint32(len(value)), end}
	}
	return true
}

func (s *scanner) container(n *node, kind jsontext.Kind) bool {
	if _, err := s.dec.ReadToken(); err != nil || s.dec.StackDepth() > jsonx.MaxDepth {
		return false
	}
	start := uint32(s.dec.InputOffset()) - 1
	ok := kind == '{' && s.members(n) || kind == '[' && s.elements(n)
	s.row[n.slot] = span{start, uint32(s.dec.InputOffset())}
	return ok
}

// forget drops what an earlier use of the same key left below n: the last one wins whole.
func (s *scanner) forget(n *node) {
	for _, child := range n.children {
		s.row[child.slot] = span{}
		s.forget(child)
	}
}
