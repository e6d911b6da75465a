package jq

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/child"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

const timePerRow = time.Second

// Start implements [importer.Transform].
func (p *Program) Start() importer.Transformer {
	return transformer{&child.Worker{Kind: Child, Setup: []byte(p.text), Timeout: timePerRow}}
}

type transformer struct{ *child.Worker }

func (t transformer) Apply(ctx context.Context, count int, row func(int) []byte, emit func(importer.Transformed) error) error {
	return t.Each(ctx, count, row, func(reply []byte, failure error) error { return emit(resultOf(reply, failure)) })
}

var (
	tookTooLong = validate.Text{EN: "the program took over {1}", DE: "das Programm brauchte über {1}"}
	tookMemory  = validate.Text{EN: "the program took over {1} MiB of memory", DE: "das Programm brauchte über {1} MiB Speicher"}
	crashed     = validate.Text{EN: "the program's process ended", DE: "der Prozess des Programms wurde beendet"}
	programSays = validate.Text{EN: "{1}", DE: "{1}"}
	gaveNoRow   = validate.Text{
		EN: "the program gave a value of type {1}, and a row is an object",
		DE: "das Programm lieferte einen Wert vom Typ {1}; eine Zeile ist ein Objekt",
	}
	gaveTooMany = validate.Text{EN: "the program gave over {1:} rows", DE: "das Programm lieferte über {1:} Zeilen"}
	gaveTooMuch = validate.Text{EN: "the program gave over {1} MiB", DE: "das Programm lieferte über {1} MiB"}
	gaveTooDeep = validate.Text{
		EN: "the program nested a row deeper than {1} levels",
		DE: "das Programm verschachtelte eine Zeile über {1} Ebenen",
	}
)

func resultOf(reply []byte, failure error) importer.Transformed {
	failed := func(why validate.Text, args ...string) importer.Transformed {
		return importer.Transformed{Failure: new(why.With(args...)), TimedOut: errors.Is(failure, child.ErrTimeout)}
	}
	switch {
	case errors.Is(failure, child.ErrTimeout):
		return failed(tookTooLong, timePerRow.String())
	case errors.Is(failure, child.ErrMemory):
		return failed(tookMemory, strconv.Itoa(child.MaxMemory>>20))
	case failure != nil:
		return failed(crashed)
	}
	switch kind, rest := reply[0], reply[1:]; kind {
	case replyError:
		return failed(programSays, string(rest))
	case replyNoObject:
		return failed(gaveNoRow, string(rest))
	case replyTooMany:
		return failed(gaveTooMany, strconv.Itoa(maxOutputs))
	case replyTooLarge:
		return failed(gaveTooMuch, strconv.Itoa(maxOutputBytes>>20))
	case replyTooDeep:
		return failed(gaveTooDeep, strconv.Itoa(jsonx.MaxDepth))
	default:
		return importer.Transformed{Rows: slices.Collect(bytes.Lines(rest))}
	}
}
