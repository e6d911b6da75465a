package importer

import (
	"errors"
	"io"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

// A Format finds the rows in a body that is not the contract's array.
type Format interface {
	// Decode reads a body to its end, so that it counts whole or not at all. An
	// error is the reader's or the tool's; what is wrong with the body is its Problem.
	Decode(body io.Reader) (*Decoded, error)
}

// A Decoded is one body under a [Format].
type Decoded struct {
	Problem *validate.Problem // if set, the body gives no rows
	Line    int               // of the problem, if it has one
	JSON    bool              // the content type must say so
	Next    *string           // if set, the next URL or nothing, in place of the Link header's
	IfLast  *validate.Problem // makes the read incomplete if it ends here
	Rows    int
	// Parts visits the rows in order, some at a time, as the Body and Notes of a [Page].
	Parts func(visit func(array []byte, notes []Note) error) error
	Close func() // may be nil, and may be called again
}

func (d *Decoded) close() {
	if d != nil && d.Close != nil {
		d.Close()
	}
}

var errBadPart = errors.New("the part was refused")

// TakeDecoded is [Intake.Take] for a page that a format has read. It closes the body.
func (in *Intake) TakeDecoded(page Page, body *Decoded) (rows int, ok bool, err error) {
	defer body.close()
	if body.Problem != nil {
		in.add(*body.Problem, page, check.Place{Line: body.Line, Incomplete: true, Clause: validate.ClauseArray})
		return 0, false, nil
	} else if body.Rows == 0 {
		page.Body = []byte("[]")
		return in.Take(page)
	}
	err = body.Parts(func(array []byte, notes []Note) error {
		page.Body, page.Notes = array, notes
		taken, ok, err := in.Take(page)
		if page.Offset += taken; !ok {
			return errBadPart
		}
		return err
	})
	if errors.Is(err, errBadPart) {
		return page.Offset, false, nil
	}
	return page.Offset, true, err
}

// readBody reads into buffer, or with a format decodes. size is -1 if it is not known.
func readBody(buffer []byte, r io.Reader, size, limit int64, format Format) (body []byte, decoded *Decoded, err error) {
	if format == nil {
		body, err = httpx.ReadAll(buffer, r, size, limit)
	} else {
		decoded, err = format.Decode(httpx.Limit(r, limit))
	}
	return body, decoded, err
}

func (in *Intake) take(page Page, decoded *Decoded) (rows int, ok bool, err error) {
	if decoded == nil {
		return in.Take(page)
	}
	return in.TakeDecoded(page, decoded)
}
