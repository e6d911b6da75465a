package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/validate"
)

// Lines is JSON Lines: an object on each line.
type Lines struct{}

// Decode implements [importer.Format].
func (Lines) Decode(body io.Reader) (*importer.Decoded, error) {
	return gather(body, func(in *bufio.Reader, p *parts) error {
		lines, line := bufio.NewScanner(in), 1
		lines.Buffer(nil, maxRow)
		for ; lines.Scan(); line++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			if problem, wrong := check.Row(lines.Bytes(), line); wrong {
				if p.rows == 0 && bytes.TrimSpace(lines.Bytes())[0] == '[' {
					problem = problem.FixedBy(validate.Text{EN: "the body is one JSON array, so remove source.format", DE: "der Body ist ein einziges JSON-Array; source.format entfernen"})
				}
				return cmp.Or[error](lines.Err(), &flaw{problem, line}) // a download that broke off is not the line's fault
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

func rowTooLong(line int) *flaw {
	return &flaw{limitExceeded.Because(validate.Text{EN: "one row is over 32 MiB", DE: "eine Zeile ist grösser als 32 MiB"}), line}
}
