package importer

import (
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

const previewRows = 3

// A row is a record on its way to being counted.
type row struct {
	at       check.Place
	data     []byte // nil for a deletion
	invalid  bool
	number   int    // of its id
	action   Action // empty for lint
	digest   Digest
	preview  int                // its number in the preview, from 1
	findings []validate.Finding // only if the source asks for outcomes
}

func (r *run) mapper() *mapping.Mapper { return r.rows }

func (r *run) consume(page Page, scanned mapping.Page) error {
	if r.diff != nil {
		if err := r.diff.expect(page, scanned); err != nil {
			return err
		}
	}
	var current row
	for number, record := range r.rows.Records(scanned) {
		note := page.note(number)
		current = row{at: check.Place{Page: page.Number, URL: page.URL, Row: page.Offset + number, Line: note.Line, ID: note.id(record)}}
		if err := r.check(&current, record, note); err != nil {
			return err
		}
		if number%4096 == 0 && r.ctx.Err() != nil {
			break
		}
	}
	return r.ctx.Err()
}

func (r *run) check(row *row, record *mapping.Record, note Note) error {
	for i := range record.Problems {
		if p := &record.Problems[i]; r.counts(p, note) {
			r.flag(row, &p.Problem, p.Column, record.Sent(p.Column))
		}
	}
	repeated := r.identify(row, record)
	if note.Delete {
		return r.settleInTurn(row, nil)
	}
	if row.data = record.Data; len(r.report.Preview) < previewRows {
		r.preview(row, record)
	}
	if r.twice != nil && len(record.ID) > 0 && !repeated {
		if err := r.twice.keep(1, row.at.Page, row.at.Row, record); err != nil {
			return err
		}
	}
	if r.diff != nil && !row.invalid {
		row.digest = digestOf(row.data)
	}
	switch {
	case r.diff == nil || !row.invalid && !r.diff.stored(row):
		return r.settleInTurn(row, r.probeFiles(record))
	case r.about.Delta: // it may undo a row that is waiting
		return r.settleInTurn(row, nil)
	}
	// Nothing of such a row is written, so its files are not asked for.
	return r.settle(row)
}

func (r *run) counts(p *mapping.Problem, note Note) bool {
	switch {
	case p.Rule == columnLate: // Flyo will read our feed, whose first row has every key
		return !r.about.Bridged && !r.about.Delta
	case p.Column == r.rows.ID:
		return note.ID == ""
	}
	return !note.Delete
}

// flag reports a problem of one field of a row.
func (r *run) flag(row *row, p *validate.Problem, column int, value []byte) {
	c := &r.rows.Columns[column]
	row.at.Field, row.at.Path, row.at.Value, row.at.Clause = c.Name, c.Path, value, ""
	if p.Rule.Clause == "" && p.Rule != requiredEmpty && p.Rule != columnLate {
		row.at.Clause = clauseOf(*c)
	}
	row.invalid = r.findings.Add(p, &row.at) || row.invalid
	if r.about.Settled != nil && r.findings.Severity(p.Rule) != validate.Off {
		row.findings = append(row.findings, r.findings.Word(p, &row.at))
	}
}

func (r *run) identify(row *row, record *mapping.Record) (repeated bool) {
	if len(row.at.ID) == 0 {
		r.unnamed++
		row.invalid = true
		return false
	}
	var seen check.Sighting
	seen, r.problems = r.ids.Read(row.at.ID, row.at.Page, row.at.Row, r.problems[:0])
	// The pages may have shifted under us, and then another row was skipped.
	shifted := seen.FirstPage != 0 && seen.FirstPage != row.at.Page && !r.about.Delta
	row.number, r.intake.incomplete = seen.Number, r.intake.incomplete || shifted
	for i := range r.problems {
		if p := &r.problems[i]; !r.about.Delta || p.Rule == sourceIDLong { // the others are feed-wide
			row.at.Incomplete = shifted && p.Rule.Severity == validate.Error
			r.flag(row, p, r.rows.ID, record.Sent(r.rows.ID))
		}
	}
	row.at.Incomplete = false
	return seen.FirstPage != 0
}

// settle counts a row about which all is known.
func (r *run) settle(row *row) (err error) {
	if row.invalid {
		r.report.Rows.Invalid++
	} else {
		r.report.Rows.Valid++
	}
	if row.preview > 0 {
		r.report.Preview[row.preview-1].Valid = !row.invalid
	}
	if r.diff != nil && !row.invalid {
		err = r.diff.add(row)
	}
	if r.about.Settled != nil {
		r.about.Settled(Outcome{row.at.Page, row.at.Row, string(row.at.ID), row.action, row.findings})
	}
	return err
}

func (r *run) preview(row *row, record *mapping.Record) {
	show := func(value []byte) []byte { return jsonx.Excerpt(jsonx.Rewrite(value, r.redactor.Text)) }
	preview := PreviewRow{Page: row.at.Page, Row: row.at.Row, SourceID: r.redactor.Text(string(row.at.ID)), Fields: []PreviewField{}}
	for i, column := range r.rows.Columns {
		if i != r.rows.ID {
			preview.Fields = append(preview.Fields, PreviewField{column.Name, show(record.Sent(i)), show(record.Stored(i))})
		}
	}
	r.report.Preview = append(r.report.Preview, preview)
	row.preview = len(r.report.Preview)
}

// clauseOf returns the clause of the contract that a column's values answer to, if any.
func clauseOf(column mapping.Column) validate.Clause {
	switch {
	case column.Name == mapping.SourceID:
		return validate.ClauseSourceID
	case column.Type == normalize.Date:
		return validate.ClauseDates
	case column.Type == normalize.Datetime:
		return validate.ClauseDatetimes
	case column.Type == normalize.File || column.Type == normalize.Image:
		return validate.ClauseFiles
	}
	return ""
}
