package jsonx

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendCanonical appends the one spelling that equal values share: no spaces,
// sorted keys of which the last repeat wins, and minimal string escapes.
// Numbers stay as they are spelled, which jsontext's Canonicalize would round.
func AppendCanonical(dst, value []byte) []byte {
	switch value[0] {
	case '{', '[':
		return appendCanonical(dst, NewDecoder(value))
	case '"':
		if bytes.IndexByte(value, '\\') >= 0 {
			return AppendQuote(dst, String(value))
		}
	}
	return append(dst, value...)
}

func appendCanonical(dst []byte, dec *jsontext.Decoder) []byte {
	switch dec.PeekKind() {
	case '[':
		_, _ = dec.ReadToken()
		dst = append(dst, '[')
		for first := true; dec.PeekKind() != ']'; first = false {
			if !first {
				dst = append(dst, ',')
			}
			dst = appendCanonical(dst, dec)
		}
		_, _ = dec.ReadToken()
		return append(dst, ']')
	case '{':
		return appendObject(dst, dec)
	default:
		value, _ := dec.ReadValue()
		return AppendCanonical(dst, value)
	}
}

func appendObject(dst []byte, dec *jsontext.Decoder) []byte {
	type member struct {
		name       string
		start, end int
	}
	// The values go to the end of dst first, then the object behind them, then the object in their place.
	base := len(dst)
	members := make([]member, 0, 8)
	for _, _ = dec.ReadToken(); dec.PeekKind() != '}'; {
		quoted, _ := dec.ReadValue()
		name, start := String(quoted), len(dst)
		dst = appendCanonical(dst, dec)
		members = append(members, member{name, start, len(dst)})
	}
	_, _ = dec.ReadToken()
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })

	object := len(dst)
	dst = append(dst, '{')
	for i, m := range members {
		if i+1 < len(members) && members[i+1].name == m.name {
			continue
		}
		if len(dst) > object+1 {
			dst = append(dst, ',')
		}
		dst = append(append(AppendQuote(dst, m.name), ':'), dst[m.start:m.end]...)
	}
	return append(append(dst[:base], dst[object:]...), '}')
}
