package jsonx

import "unicode/utf8"

// How many characters of a provider's value a finding quotes.
const excerptLength = 300

// Rewrite returns a copy of value, without spaces, in which edit has seen every
// string and number. A number that it changes becomes a string.
func Rewrite(value []byte, edit func(string) string) []byte {
	if len(value) == 0 {
		return nil
	}
	if value[0] != '{' && value[0] != '[' {
		text := String(value)
		if edited := edit(text); edited != text || value[0] == '"' {
			return Quote(edited)
		}
		return []byte(text)
	}
	out := []byte{value[0]}
	for name, member := range Members(value) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		if value[0] == '{' {
			out = append(AppendQuote(out, edit(name)), ':')
		}
		out = append(out, Rewrite(member, edit)...)
	}
	return append(out, value[len(value)-1])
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
