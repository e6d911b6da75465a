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
	// Unless it stops with [StopLastPage], [StopSelfLink] or [StopEmptyPage], the read is incomplete.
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
	// Paging says where the pages name their total and their next one, if not under the usual keys.
	Paging Paging
}

// An Outcome is what becomes of one row.
type Outcome struct {
	Page, Row int
	SourceID  string
	Action    Action // empty for an invalid row, and for Lint
	Findings  []validate.Finding

	invalid bool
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
	// CutLine is the body's last line, if that has no line break and only a closing
	// connection ended it. A table or JSON Lines may have been cut off there.
	CutLine int

	cutRow int // the row on that line
}

// A Note is what a source knows about a row besides its JSON.
type Note struct {
	Line   int    // in its file
	ID     string // if set, it stands for the mapping's source_id
	Delete bool   // in a delta: the record is to go, and the JSON does not count

	row     int               // for a row that was reshaped, the number of the source's row in its page
	failure *validate.Problem // why it could not be reshaped
}

func (p *Page) note(row int) Note {
	if p.Notes == nil {
		return Note{}
	}
	return p.Notes[row-1]
}

// rowNumber returns the place in the source's page of the row with that number in Body.
func (p *Page) rowNumber(number int) int {
	if p.Notes != nil && p.Notes[number-1].row > 0 {
		return p.Notes[number-1].row
	}
	return p.Offset + number
}

func (n Note) id(mapped []byte) []byte {
	if n.ID == "" {
		return mapped
	}
	return []byte(n.ID)
}
