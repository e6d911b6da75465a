package importer

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A Selection says which rows [Preview] shows.
type Selection struct {
	Rows int    // the first so many
	ID   string // if set, only the row with this source_id
}

// A ShownRow has each field as it was sent, beside what would be stored.
type ShownRow struct {
	SourceID string                `json:"source_id"`
	Page     int                   `json:"page"`
	Row      int                   `json:"row"`
	Valid    bool                  `json:"valid"`
	Fields   map[string]ShownField `json:"fields"` // empty if a lookup or the transform failed
	Findings []validate.Finding    `json:"findings"`
}

// A ShownField holds two values as JSON, whole.
type ShownField struct {
	Sent   json.RawMessage `json:"sent"` // nil if absent
	Stored json.RawMessage `json:"stored"`
}

// Preview reads a source until it has the selected rows, and touches no store. Only their files are requested.
// The report has the mapping, and what was wrong with the pages so far.
func Preview(ctx context.Context, source Source, options Options, selection Selection) ([]ShownRow, *Report, error) {
	if selection.ID != "" {
		selection.Rows = 1
	}
	r, err := newRun(ctx, "lint", source, options)
	if err != nil {
		return nil, nil, err
	}
	defer r.close()
	r.pace = pace{batchRows: previewBatch}
	shown := &previewer{run: r, selection: selection, rows: []ShownRow{}}
	r.about.Settled = shown.settle
	r.stage = func() pageStage { return shown }
	if r.pipeline != nil {
		r.usePipeline(r.pipeline.mapper()) // anew, with these two
	}
	if err := r.read(); err != nil && !errors.Is(err, errSampled) {
		return nil, nil, err
	}
	return shown.rows, r.finish(), nil
}

// As many lookups as one host gets at a time.
const previewBatch = 8

// A previewer stands before the pipeline, and lets only the selected rows in.
type previewer struct {
	run       *run
	selection Selection
	rows      []ShownRow
	settled   int
}

func (p *previewer) mapper() *mapping.Mapper { return p.run.pipeline.mapper() }

func (p *previewer) flush() error { return p.run.pipeline.flush() }

func (p *previewer) take(page Page, scanned mapping.Page) error {
	pipeline := p.run.pipeline
	var current row
	for number, record := range p.mapper().Records(scanned) {
		if p.selection.ID != "" && string(record.ID) != p.selection.ID {
			continue
		}
		pipeline.mapping.fill(&current, &page, number, record)
		p.keep(&current, record)
		if err := pipeline.takeRow(&current, record); err != nil {
			return err
		}
		if len(p.rows) >= p.selection.Rows {
			if err := p.flush(); err != nil {
				return err
			}
			return errSampled
		}
	}
	return p.run.ctx.Err()
}

func (p *previewer) keep(row *row, record *mapping.Record) {
	redact := p.run.redactor.Text
	shown := ShownRow{SourceID: redact(string(row.at.ID)), Page: row.at.Page, Row: row.at.Row, Fields: map[string]ShownField{}}
	for i, column := range p.mapper().Columns {
		if i != p.mapper().ID && row.note.failure == nil {
			shown.Fields[column.Name] = ShownField{jsonx.Rewrite(record.Sent(i), redact), jsonx.Rewrite(record.Stored(i), redact)}
		}
	}
	p.rows = append(p.rows, shown)
}

// settle gets the rows in the order in which they were kept.
func (p *previewer) settle(outcome Outcome) {
	shown := &p.rows[p.settled]
	p.settled++
	shown.Valid = !outcome.invalid
	shown.Findings = append([]validate.Finding{}, outcome.Findings...)
}
