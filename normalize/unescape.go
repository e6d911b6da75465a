package normalize

import (
	"bytes"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

var unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&#039;", "'")

// AppendUnescaped appends the plainest JSON string that is stored as the given
// stored text, or for a list those of its texts. Only a < or & that would read as markup stays escaped.
func AppendUnescaped(dst, stored []byte) []byte {
	if bytes.IndexByte(stored, '&') < 0 || stored[0] == '{' {
		return append(dst, stored...)
	}
	if stored[0] == '[' {
		separator := byte('[')
		for text := range Text.Values(stored) {
			dst = AppendUnescaped(append(dst, separator), text)
			separator = ','
		}
		return append(dst, ']')
	}
	text := []byte(unescaper.Replace(jsonx.String(stored)))
	plain := make([]byte, 0, len(stored))
	for i, c := range text {
		switch plain = append(plain, c); c {
		case '<':
			if !startsWithPlainSpace(text[i+1:]) {
				plain = append(plain[:len(plain)-1], "&lt;"...)
			}
		case '&':
			if _, size := entityAt(text[i:]); size > 0 {
				plain = append(plain, "amp;"...)
			}
		}
	}
	return jsonx.AppendQuote(dst, plain)
}
