package importer

import (
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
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
	*r = row{note: note, at: check.Place{Page: page.Number, URL: page.URL, Row: page.Offset + number, Line: note.Line, ID: note.id(record.ID)}}
	if !note.Delete {
		r.data = record.Data
	}
	if r.at.Row == page.cutRow {
		at := r.at
		at.Rows = 1
		at.Incomplete = true
		s.flags.row(r, new(endUnproven.Because(rowMayBeCut)), &at)
	}
	for i := range record.Problems {
		if p := &record.Problems[i]; s.applies(p, note) {
			s.flags.field(r, &p.Problem, p.Column, record.Sent(p.Column))
		}
	}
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
	for _, column := range s.mapper.Columns {
		if !column.Type.IsFile() { // that clause takes a request
			s.flags.findings.Checked(column.Type.Clause())
		}
	}
}
