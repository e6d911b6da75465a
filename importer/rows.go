package importer

import (
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

const previewRows = 3

// A row is a record on its way to being counted.
type row struct {
	at      validate.Place
	data    []byte
	invalid bool
	action  Action // empty for lint
	digest  Digest
	preview int // its number in the preview, from 1
}

func (r *run) mapper() *mapping.Mapper { return r.rows }

func (r *run) consume(page Page, scanned mapping.Page) error {
	var current row
	for number, record := range r.rows.Records(scanned) {
		current = row{at: validate.Place{Page: page.Number, URL: page.URL, Row: number, ID: record.ID}, data: record.Data}
		if err := r.check(&current, record); err != nil {
			return err
		}
		if number%4096 == 0 && r.ctx.Err() != nil {
			break
		}
	}
	return r.ctx.Err()
}

func (r *run) check(row *row, record *mapping.Record) error {
	for i := range record.Problems {
		p := &record.Problems[i]
		r.flag(row, &p.Problem, p.Column, record.Sent(p.Column))
	}
	seen := r.identify(row, record)
	if len(r.report.Preview) < previewRows {
		r.preview(row, record)
	}
	if r.twice != nil && len(record.ID) > 0 && seen.FirstPage == 0 {
		if err := r.twice.keep(1, row.at.Page, row.at.Row, record); err != nil {
			return err
		}
	}
	if r.diff != nil {
		if !row.invalid {
			r.diff.classify(row, seen.Number)
		}
		// Nothing of such a row is written, so its files are not asked for.
		if row.invalid || row.action == Unchanged {
			return r.settle(row)
		}
	}
	return r.settleAfterFiles(row, record)
}

// flag reports a problem of one field of a row.
func (r *run) flag(row *row, p *validate.Problem, column int, value []byte) {
	c := &r.rows.Columns[column]
	row.at.Field, row.at.Path, row.at.Value, row.at.Clause = c.Name, c.Path, value, ""
	if p.Rule.Clause == "" && p.Rule != validate.RequiredEmpty && p.Rule != validate.ColumnLate {
		row.at.Clause = clauseOf(*c)
	}
	row.invalid = r.findings.Add(p, &row.at) || row.invalid
}

func (r *run) identify(row *row, record *mapping.Record) (seen validate.Sighting) {
	if len(record.ID) == 0 {
		r.unnamed++
		row.invalid = true
		return seen
	}
	seen, r.problems = r.ids.Read(record.ID, row.at.Page, row.at.Row, r.problems[:0])
	// The pages may have shifted under us, and then another row was skipped.
	shifted := seen.FirstPage != 0 && seen.FirstPage != row.at.Page
	r.intake.incomplete = r.intake.incomplete || shifted
	for i := range r.problems {
		row.at.Incomplete = shifted && r.problems[i].Rule.Severity == validate.Error
		r.flag(row, &r.problems[i], r.rows.ID, record.Sent(r.rows.ID))
	}
	row.at.Incomplete = false
	return seen
}

// settle counts a row about which all is known.
func (r *run) settle(row *row) error {
	if row.invalid {
		r.report.Rows.Invalid++
		return nil
	}
	r.report.Rows.Valid++
	if row.preview > 0 {
		r.report.Preview[row.preview-1].Valid = true
	}
	if r.diff == nil {
		return nil
	}
	return r.diff.add(row)
}

func (r *run) preview(row *row, record *mapping.Record) {
	show := func(value []byte) []byte { return jsonx.Excerpt(jsonx.Rewrite(value, r.redactor.Text)) }
	preview := PreviewRow{Page: row.at.Page, Row: row.at.Row, SourceID: r.redactor.Text(string(record.ID)), Fields: []PreviewField{}}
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
