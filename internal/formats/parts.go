package formats

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/validate"
)

const (
	partBytes = 64 << 10
	maxRow    = 32 << 20 // a stray quote must not draw the rest of a file into memory
)

// parts gathers rows on disk until the last one is known to be good.
type parts struct {
	spool        spool.Spool
	array, lines []byte
	rows         int
	doubts       []importer.Doubt
}

func (p *parts) add(row []byte, line int) error {
	p.array = append(append(p.array, ','), row...)
	p.lines = binary.BigEndian.AppendUint64(p.lines, uint64(line))
	p.rows++
	if len(p.array) < partBytes {
		return nil
	}
	return p.flush()
}

func (p *parts) flush() error {
	if len(p.array) == 0 {
		return nil
	}
	p.array[0] = '['
	err := p.spool.Add(p.lines, p.array, []byte("]")) // the lines sort as the parts do
	p.array = p.array[:0]
	p.lines = p.lines[:0]
	return err
}

// A flaw is what is wrong with a body, as an error that ends its reading.
type flaw struct {
	problem validate.Problem
	line    int
}

func (f *flaw) Error() string { return f.problem.Detail.In(validate.English) }

func (f *flaw) fixedBy(fix validate.Text) *flaw {
	f.problem = f.problem.FixedBy(fix)
	return f
}

func (f *flaw) forOperator(fix validate.Text, args ...string) *flaw {
	f.problem = f.problem.ForOperator(fix, args...)
	return f
}

// gather decodes a body with a function that adds its rows one by one.
func gather(body io.Reader, read func(*bufio.Reader, *parts) error) (*importer.Decoded, error) {
	in := bufio.NewReaderSize(&sticky{Reader: body}, 64<<10)
	p := &parts{}
	head, _ := in.Peek(3) // a read error comes again
	if _, _, found := check.BOM(head); found {
		_, _ = in.Discard(len(head))
	}
	err := read(in, p)
	if err == nil {
		err = p.flush()
	}
	if err != nil {
		p.spool.Close()
		if bad, ok := errors.AsType[*flaw](err); ok {
			return &importer.Decoded{Problem: &bad.problem, Line: bad.line}, nil
		}
		return nil, err
	}
	return &importer.Decoded{Rows: p.rows, Doubts: p.doubts, Close: p.spool.Close, Parts: p.each}, nil
}

func (p *parts) each(visit func([]byte, []importer.Note) error) error {
	var notes []importer.Note
	return p.spool.Each(func(e spool.Entry) error {
		notes = notes[:0]
		for line := range slices.Chunk(e.Key, 8) {
			notes = append(notes, importer.Note{Line: int(binary.BigEndian.Uint64(line))})
		}
		return visit(e.Value, notes)
	})
}

// sticky repeats a reader's error, which a bufio.Reader gives only once, to a Peek.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}
