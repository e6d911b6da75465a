package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"
)

func renderJSON(out *bytes.Buffer, v view) error { return JSON(out, v.Report) }

// JSON writes a value indented, and safe for a terminal.
func JSON[T any](w io.Writer, value T) error {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(appendTamed(nil, out.Bytes()))
	return err
}

// appendTamed escapes what JSON allows raw in a string and a terminal would act on.
func appendTamed(dst, data []byte) []byte {
	start := 0
	for i, c := range data {
		if c != 0x7f && c < 0xc2 {
			continue
		}
		if r, size := utf8.DecodeRune(data[i:]); steers(r) {
			dst, start = fmt.Appendf(append(dst, data[start:i]...), `\u%04x`, r), i+size
		}
	}
	return append(dst, data[start:]...)
}
