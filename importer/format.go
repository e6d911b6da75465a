package importer

import (
	"io"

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
	// ShowsEnd is set by a format that notices a body which was cut off, as JSON does.
	ShowsEnd bool
	// Body is the whole of a valid JSON body, or another format's summary as JSON, and RowsAt the dotted
	// path of the rows in it. What stands around them is evidence of whether the read is complete.
	Body   []byte
	RowsAt string
	Doubts []Doubt
	// Parts visits the rows in order, some at a time, as the Body and Notes of a [Page].
	Parts func(visit func(array []byte, notes []Note) error) error
	Close func() // may be nil, and may be called again
}

// A Doubt is a warning about one line of a body that could be read.
type Doubt struct {
	Problem validate.Problem
	Line    int
}

func (d *Decoded) close() {
	if d != nil && d.Close != nil {
		d.Close()
	}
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
