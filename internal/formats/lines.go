package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var linesKind = Kind{
	Name:     "jsonl",
	Streamed: true,
	recognise: func(head Head) (Settings, bool) {
		text, _, _ := check.BOM(head.Bytes)
		first, rest, _ := bytes.Cut(jsonx.TrimLeft(text), []byte("\n"))
		return Settings{Name: "jsonl"}, jsonx.IsObject(first) && jsonx.IsObject(rest) && jsonx.Valid(first)
	},
	new: func(Settings) importer.Format { return jsonLines{} },
}

// jsonLines has an object on each line.
type jsonLines struct{}

var (
	removeFormat = validate.Text{
		EN: "the body is one JSON array, so remove source.format",
		DE: "der Body ist ein einziges JSON-Array; source.format entfernen",
	}
	rowIsHuge = validate.Text{EN: "one row is over 32 MiB", DE: "eine Zeile ist grösser als 32 MiB"}
)

func (jsonLines) Decode(body io.Reader) (*importer.Decoded, error) {
	return gather(body, func(in *bufio.Reader, p *parts) error {
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, maxRow)
		line := 1
		for ; lines.Scan(); line++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			problem, wrong := check.Row(lines.Bytes(), line)
			switch {
			case wrong && lines.Err() != nil:
				return lines.Err() // a download that broke off is not the line's fault
			case wrong && p.rows == 0 && jsonx.IsArray(lines.Bytes()):
				return &flaw{problem.ForOperator(removeFormat), line}
			case wrong:
				return &flaw{problem, line}
			}
			if err := p.add(lines.Bytes(), line); err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return rowTooLong(line)
		}
		return lines.Err()
	})
}

func rowTooLong(line int) *flaw { return &flaw{limitExceeded.Because(rowIsHuge), line} }
