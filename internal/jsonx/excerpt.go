package jsonx

import (
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// How many characters of a provider's value a finding quotes.
const excerptLength = 300

// Rewrite returns a copy of value, without spaces, in which edit has seen every
// string and number. A number that it changes becomes a string.
func Rewrite(value []byte, edit func(string) string) []byte {
	if len(value) == 0 {
		return nil
	}
	if value[0] != '{' && value[0] != '[' {
		return appendEdited(nil, value, edit)
	}
	return appendRewritten(nil, NewDecoder(value), edit)
}

func appendEdited(dst, scalar []byte, edit func(string) string) []byte {
	text := String(scalar)
	if edited := edit(text); edited != text || scalar[0] == '"' {
		return AppendQuote(dst, edited)
	}
	return append(dst, scalar...)
}

func appendRewritten(dst []byte, dec *jsontext.Decoder, edit func(string) string) []byte {
	open := dec.PeekKind()
	if open != '{' && open != '[' {
		scalar, _ := dec.ReadValue()
		return appendEdited(dst, scalar, edit)
	}
	_, _ = dec.ReadToken()
	dst = append(dst, byte(open))
	for i := 0; dec.PeekKind() != '}' && dec.PeekKind() != ']'; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		if open == '{' {
			dst = append(appendRewritten(dst, dec, edit), ':')
		}
		dst = appendRewritten(dst, dec, edit)
	}
	end, _ := dec.ReadToken()
	return append(dst, byte(end.Kind()))
}

// Excerpt returns a short value as it is, and the start of a long one as a string.
func Excerpt(value []byte) []byte {
	if text := String(value); utf8.RuneCountInString(text) > excerptLength {
		return Quote(Cut(text))
	}
	return value
}

// Cut shortens plain text to the length of an excerpt.
func Cut(text string) string {
	characters := 0
	for i := range text {
		if characters++; characters > excerptLength {
			return text[:i] + "…"
		}
	}
	return text
}
