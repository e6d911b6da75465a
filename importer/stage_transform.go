package importer

import (
	"context"
	"errors"
	"strconv"

	"github.com/flyo-import/flyo-import/validate"
)

// A Transform turns each source row into none, one or several, before the mapping sees them.
type Transform interface {
	// String is the program, so that a change of it shows as a changed mapping.
	String() string
	Start() Transformer
}

// A Transformer is a [Transform] at work in one run.
type Transformer interface {
	// Apply emits one result for each of the rows from 0 to count-1, in order. An error ends the run.
	Apply(ctx context.Context, count int, row func(i int) []byte, emit func(Transformed) error) error
	Close()
}

// Transformed is what became of one source row.
type Transformed struct {
	Rows     [][]byte       // JSON objects, which are only read during the call that gets them
	Failure  *validate.Text // if set, the row is invalid for this reason
	TimedOut bool
}

// A program that is slow on so many rows would be on the others too.
const maxTimeouts = 10

var (
	errTooSlow = errors.New("the transform is too slow")
	wasTooSlow = validate.Text{
		EN: "the read ends here, because the program ran out of time on {1} rows",
		DE: "das Lesen endet hier, weil dem Programm bei {1} Zeilen die Zeit ausging",
	}
)

func tooSlow() validate.Problem {
	return transformFailed.Because(wasTooSlow, strconv.Itoa(maxTimeouts))
}

// transformStage gives the rows of a batch to the transformer, except those that have failed already.
type transformStage struct {
	transformer Transformer
	timeouts    int
}

func (s *transformStage) apply(ctx context.Context, rows []sourceRow, next func(*sourceRow, [][]byte) error) error {
	for len(rows) > 0 {
		sound := 0
		for sound < len(rows) && rows[sound].note.failure == nil {
			sound++
		}
		var err error
		if sound == 0 {
			sound, err = 1, next(&rows[0], nil)
		} else {
			err = s.applyToSound(ctx, rows[:sound], next)
		}
		if err != nil {
			return err
		}
		rows = rows[sound:]
	}
	return nil
}

func (s *transformStage) applyToSound(ctx context.Context, rows []sourceRow, next func(*sourceRow, [][]byte) error) error {
	done := 0
	request := func(i int) []byte { return rows[i].enriched() }
	return s.transformer.Apply(ctx, len(rows), request, func(result Transformed) error {
		row := rows[done] // a copy, since request may be reading the rows
		done++
		if result.Failure != nil {
			row.note.failure = &validate.Problem{Rule: transformFailed, Detail: *result.Failure}
		}
		if err := next(&row, result.Rows); err != nil {
			return err
		}
		if result.TimedOut {
			s.timeouts++
		}
		if s.timeouts >= maxTimeouts {
			return errTooSlow
		}
		return nil
	})
}
