package importer

import (
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

const previewRows = 3

// countStage enters each row in the report, and tells the source what became of it.
type countStage struct {
	report   *Report
	riskFrom *int // see [run]
	mapper   *mapping.Mapper
	redactor *httpx.Redactor
	tell     func(Outcome) // may be nil
}

// preview keeps the first few rows. It must get them before their record is reused.
func (s *countStage) preview(row *row, record *mapping.Record) {
	if len(s.report.Preview) == previewRows {
		return
	}
	show := func(value []byte) []byte { return jsonx.Excerpt(jsonx.Rewrite(value, s.redactor.Text)) }
	preview := PreviewRow{Page: row.at.Page, Row: row.at.Row, SourceID: s.redactor.Text(string(row.at.ID)), Fields: []PreviewField{}}
	for i, column := range s.mapper.Columns {
		if i != s.mapper.ID {
			preview.Fields = append(preview.Fields, PreviewField{column.Name, show(record.Sent(i)), show(record.Stored(i))})
		}
	}
	s.report.Preview = append(s.report.Preview, preview)
	row.preview = len(s.report.Preview)
}

func (s *countStage) add(row *row) {
	if row.invalid {
		s.report.Rows.Invalid++
	} else {
		s.report.Rows.Valid++
	}
	isBehindRisk := *s.riskFrom > 0 && row.at.Page >= *s.riskFrom
	if !row.invalid && (row.atRisk || isBehindRisk) {
		s.report.Rows.AtRisk++
	}
	if row.preview > 0 {
		s.report.Preview[row.preview-1].Valid = !row.invalid
	}
	if s.tell != nil {
		s.tell(Outcome{row.at.Page, row.at.Row, string(row.at.ID), row.action, row.findings, row.invalid})
	}
}
