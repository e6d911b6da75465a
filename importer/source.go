package importer

import (
	"context"
	"net/http"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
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
	Bridged  bool        // Flyo could not read it
	// Delta is set for a source that has only some of the feed's rows, or none.
	// It gets no feed-wide checks, nothing is missing from it, and its last row
	// for an id wins. If its read is incomplete, nothing of it is stored.
	Delta bool
	// Settled, if set, is told the outcome of each row, before anything is stored.
	Settled func(Outcome)
}

// An Outcome is what becomes of one row.
type Outcome struct {
	Page, Row int
	SourceID  string
	Action    Action // empty for an invalid row, and for Lint
	Findings  []validate.Finding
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
	Offset int    // for a page that comes in parts, the rows of those before this one
	Notes  []Note // nil, or one for each row
}

// A Note is what a source knows about a row besides its JSON.
type Note struct {
	Line   int    // in its file
	ID     string // if set, it stands for the mapping's source_id
	Delete bool   // in a delta: the record is to go, and the JSON does not count
}

func (p *Page) note(row int) Note {
	if p.Notes == nil {
		return Note{}
	}
	return p.Notes[row-1]
}

func (n Note) id(record *mapping.Record) []byte {
	if n.ID == "" {
		return record.ID
	}
	return []byte(n.ID)
}

// An Intake is the pipeline as a source sees it, for one read.
type Intake struct {
	run      *run
	consumer consumer
	// A second read repeats no finding, unless it is one that cuts that read short.
	repeat bool

	pages, rows int
	largest     int // body, in bytes
	advertised  *int
	incomplete  bool
}

// Take checks a page and processes its rows. A page that is not ok has been
// reported, counts for nothing and should end the read.
func (in *Intake) Take(page Page) (rows int, ok bool, err error) {
	body, p, found := check.BOM(page.Body)
	if page.Body = body; found {
		in.Warn(p, page)
	}
	in.run.findings.Checked(validate.ClauseArray)
	scanned, ok := in.consumer.mapper().Scan(page.Body)
	row, first := 0, in.rows == 0 && !in.run.about.Delta
	switch {
	case !ok:
		p, row = check.Diagnose(page.Body)
	case first && scanned.Rows == 0 && in.run.about.Bridged:
		p = emptyArray.Because(validate.Text{EN: "no row was found", DE: "keine Zeile gefunden"})
	case first && scanned.Rows == 0:
		p = emptyArray.Because(validate.Text{EN: "the body is []", DE: "der Body ist []"})
	case first && !scanned.FirstKeys:
		p, row = noColumns.Because(validate.Text{EN: "the first row is {}", DE: "die erste Zeile ist {}"}), 1
	case scanned.Rows == 0:
		return 0, true, nil
	default:
		in.pages, in.rows, in.largest = page.Number, in.rows+scanned.Rows, max(in.largest, len(page.Body))
		page.URL = in.run.redactor.URL(page.URL)
		err := in.consumer.consume(page, scanned)
		in.run.progress(in)
		return scanned.Rows, true, err
	}
	in.add(p, page, check.Place{Row: row, Incomplete: true, Clause: validate.ClauseArray})
	return 0, false, nil
}

// Record puts a fact about this read into the report, such as the id of an order.
func (in *Intake) Record(name, value string) {
	source := &in.run.report.Source
	if source.Details == nil {
		source.Details = map[string]string{}
	}
	source.Details[name] = in.run.redactor.Text(value)
}

// Waiting shows, as progress, why no rows have come yet.
func (in *Intake) Waiting(state string) {
	in.run.shown.Waiting = in.run.redactor.Text(state)
	in.run.progress(in)
	in.run.shown.Waiting = ""
}

// Warn reports a problem that costs no row.
func (in *Intake) Warn(p validate.Problem, page Page) { in.add(p, page, check.Place{}) }

// Fail reports a problem that leaves the read incomplete.
func (in *Intake) Fail(p validate.Problem, page Page) {
	at := check.Place{Incomplete: true}
	if page.Number > 1 {
		at.Clause = validate.ClausePagination
	}
	in.add(p, page, at)
}

func (in *Intake) add(p validate.Problem, page Page, at check.Place) {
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
