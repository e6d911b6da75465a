package importer

import (
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// mapStage makes a row of a record, and reports what the mapper found in its values.
type mapStage struct {
	mapper   *mapping.Mapper
	coverage coverage
	flags    *flagger
}

// fill reuses r for the record with that number in its page.
func (s *mapStage) fill(r *row, page *Page, number int, record *mapping.Record) {
	note := page.note(number)
	*r = row{note: note, at: check.Place{Page: page.Number, URL: page.URL, Line: note.Line, ID: note.id(record.ID)}}
	if note.ID == "" {
		r.at.IDValues = record.IDValues()
	}
	r.at.Row = page.rowNumber(number)
	if !note.Delete {
		r.data = record.Data
	}
	if note.failure != nil {
		s.failWhole(r, note.failure)
		return // the record is of the row as it was sent, and not of what the mapping is for
	}
	if r.at.Row == page.cutRow {
		s.failWhole(r, new(endUnproven.Because(rowMayBeCut)))
	}
	for i := range record.Problems {
		if p := &record.Problems[i]; s.applies(p, note) {
			s.flags.field(r, &p.Problem, p.Column, record.Culprit(p))
		}
	}
}

// failWhole reports a problem that is not one field's.
func (s *mapStage) failWhole(r *row, p *validate.Problem) {
	at := r.at
	at.Rows = 1
	at.Incomplete = p.Rule == endUnproven
	s.flags.row(r, p, &at)
	r.invalid = true
}

func (s *mapStage) applies(p *mapping.Problem, note Note) bool {
	switch {
	case p.Rule == columnLate: // the first row of the feed that we serve has every key
		return s.coverage.isReadByFlyo()
	case p.Column == s.mapper.ID:
		return note.ID == ""
	}
	return !note.Delete
}

func (s *mapStage) checkFeed(rows int) {
	if s.coverage.hasEveryKey() {
		for _, p := range s.mapper.Absent() {
			column := s.mapper.Columns[p.Column]
			s.flags.findings.Add(&p.Problem, &check.Place{Field: column.Name, Path: column.Path, Rows: rows})
		}
	}
	for i := range s.mapper.Columns {
		column := &s.mapper.Columns[i]
		if !column.Type.IsFile() { // that clause takes a request
			s.flags.findings.Checked(column.Type.Clause())
		}
		if dayFirst := column.ProvenOrder(); dayFirst != nil && column.DayFirst == nil {
			s.flags.findings.Advise(dateAmbiguous, column.Name, orderIsProven.With(strconv.FormatBool(*dayFirst)))
		}
	}
	if paths := s.mapper.Unchecked(); len(paths) > 0 {
		p := fieldsUnchecked.Because(theseKeys, strconv.Itoa(len(paths)), strings.Join(paths, ", "))
		s.flags.findings.Add(&p, &check.Place{Rows: rows})
		s.flags.findings.CheckedInPart(validate.ClauseFiles, validate.ClauseDates, validate.ClauseDatetimes)
	}
}

var (
	theseKeys     = validate.Text{EN: "{1:key|keys}: {2}", DE: "{1:Schlüssel|Schlüssel}: {2}"}
	orderIsProven = validate.Text{
		EN: "the field's other values show the order: add day_first: {1} to it",
		DE: "die übrigen Werte des Felds zeigen die Reihenfolge: ihm day_first: {1} hinzufügen",
	}
)
