package importer

import (
	"context"
	"net/http"

	"github.com/flyo-import/flyo-import/validate"
)

// A Source delivers rows. [Endpoint] and [Sample] are the two that the contract knows.
type Source interface {
	Describe() Description
	// Read passes the pages to the intake in order, and says why it stopped. It
	// reports the source's faults there; an error is one of the intake's or the tool's.
	Read(ctx context.Context, in *Intake) (Stop, error)
}

// A Description is what the pipeline must know before a source is read.
type Description struct {
	Location string      // a URL or a file name, for the report
	Header   http.Header // for Location's origin, files there included
}

// A Stop is why a read ended.
type Stop string

// The first three can end a complete read.
const (
	StopLastPage      Stop = "last-page"
	StopSelfLink      Stop = "self-link"
	StopEmptyPage     Stop = "empty-page"
	StopPageLimit     Stop = "page-limit"
	StopCycle         Stop = "cycle"
	StopRequestFailed Stop = "request-failed"
	StopInvalidPage   Stop = "invalid-page"
)

// A Page is some rows, as a JSON array of objects.
type Page struct {
	Number int // from 1
	URL    string
	Body   []byte // only read during the call that gets it
}

// An Intake is the pipeline as a source sees it, for one read.
type Intake struct {
	run      *run
	consumer consumer
	// A second read repeats no finding, unless it is one that cuts that read short.
	repeat bool

	pages, rows int
	advertised  *int
	incomplete  bool
}

// Take checks a page and processes its rows. A page that is not ok has been
// reported, counts for nothing and should end the read.
func (in *Intake) Take(page Page) (rows int, ok bool, err error) {
	body, p, found := validate.BOM(page.Body)
	if page.Body = body; found {
		in.Warn(p, page)
	}
	in.run.findings.Checked(validate.ClauseArray)
	scanned, ok := in.consumer.mapper().Scan(page.Body)
	row := 0
	switch {
	case !ok:
		p, row = validate.Diagnose(page.Body)
	case in.rows == 0 && scanned.Rows == 0:
		p = validate.EmptyArray.Because(validate.Text{EN: "the body is []", DE: "der Body ist []"})
	case in.rows == 0 && !scanned.FirstKeys:
		p, row = validate.NoColumns.Because(validate.Text{EN: "the first row is {}", DE: "die erste Zeile ist {}"}), 1
	case scanned.Rows == 0:
		return 0, true, nil
	default:
		in.pages, in.rows = page.Number, in.rows+scanned.Rows
		page.URL = in.run.redactor.URL(page.URL)
		err := in.consumer.consume(page, scanned)
		in.run.progress(in)
		return scanned.Rows, true, err
	}
	in.add(p, page, validate.Place{Row: row, Incomplete: true, Clause: validate.ClauseArray})
	return 0, false, nil
}

// Warn reports a problem that costs no row.
func (in *Intake) Warn(p validate.Problem, page Page) { in.add(p, page, validate.Place{}) }

// Fail reports a problem that leaves the read incomplete.
func (in *Intake) Fail(p validate.Problem, page Page) {
	at := validate.Place{Incomplete: true}
	if page.Number > 1 {
		at.Clause = validate.ClausePagination
	}
	in.add(p, page, at)
}

func (in *Intake) add(p validate.Problem, page Page, at validate.Place) {
	in.incomplete = in.incomplete || at.Incomplete
	if in.repeat {
		if !at.Incomplete || in.run.intake.incomplete {
			return
		}
		second := validate.Text{EN: "{1} (on the second read)", DE: "{2} (beim zweiten Abruf)"}
		p.Detail = second.With(p.Detail.In(validate.English), p.Detail.In(validate.German))
	}
	at.Page, at.URL = page.Number, in.run.redactor.URL(page.URL)
	in.run.findings.Add(&p, &at)
}
