package formats

import (
	"bufio"
	"bytes"
	"io"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// A Detector is a format for the init command: it works out from the first body how the source is to be read.
type Detector struct {
	Shape   config.Shape
	decided bool
}

// Decode implements [importer.Format].
func (d *Detector) Decode(body io.Reader) (*importer.Decoded, error) {
	if !d.decided {
		in := bufio.NewReaderSize(&sticky{Reader: body}, 1<<20)
		head, _ := in.Peek(in.Size())
		if d.Shape.Format, body = formatOf(head), in; d.Shape.Format == "" {
			whole, err := io.ReadAll(in)
			if err != nil {
				return nil, err
			}
			if text, _, _ := check.BOM(whole); jsonx.Valid(text) {
				d.Shape.Rows, _ = jsonx.FindRows(text)
				d.Shape.Next = findNext(text)
			}
			body = bytes.NewReader(whole)
		}
		d.decided = true
	}
	if format := For(d.Shape); format != nil {
		return format.Decode(body)
	}
	return Wrapped{}.Decode(body)
}

func formatOf(head []byte) string {
	head, _, _ = check.BOM(head)
	first, rest, _ := bytes.Cut(jsonx.TrimLeft(head), []byte("\n"))
	switch {
	case len(first) == 0 || first[0] == '[' || first[0] == '<':
	case first[0] == '{' && jsonx.Valid(first) && bytes.HasPrefix(jsonx.TrimLeft(rest), []byte("{")):
		return "jsonl"
	case first[0] != '{' && len(rest) > 0 && bytes.ContainsAny(head, ",;\t"):
		return "csv"
	}
	return ""
}
