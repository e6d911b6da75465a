package importer

import (
	"context"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A pageStage takes whole pages from the [Intake], which has decoded and counted
// the source's rows. One that stands before the pipeline may hold pages back, as
// the sampler does, or pass on more or fewer rows than it got.
type pageStage interface {
	// mapper returns the one that must have scanned the pages that take gets.
	mapper() *mapping.Mapper
	take(Page, mapping.Page) error
	// flush passes on what is still held, after the last page.
	flush() error
}

// A pipeline takes each row through the stages, in the order of [pipeline.takeRow].
type pipeline struct {
	ctx      context.Context
	mapping  mapStage
	identify identifyStage
	compare  comparison
	files    fileStage
	count    countStage
	twice    *stability // may be nil
}

// A row is a record on its way through the stages.
type row struct {
	at       check.Place
	note     Note
	data     []byte // nil for a deletion
	invalid  bool
	atRisk   bool
	number   int    // of its id
	repeated bool   // an earlier row had its id
	action   Action // empty for lint
	digest   Digest
	preview  int                // its number in the preview, from 1
	errors   []rowError         // only if a store keeps why a row is invalid
	breaches []breach           // in its lists
	findings []validate.Finding // only if the source asks for outcomes
}

func newPipeline(r *run, mapper *mapping.Mapper) *pipeline {
	flags := &flagger{findings: r.findings, columns: mapper.Columns, wordsEach: r.about.Settled != nil}
	p := &pipeline{
		ctx:      r.ctx,
		mapping:  mapStage{mapper: mapper, coverage: r.coverage, flags: flags},
		identify: identifyStage{column: mapper.ID, coverage: r.coverage, flags: flags, failed: map[string]bool{}},
		compare:  noStore{},
		count:    countStage{report: &r.report, riskFrom: &r.riskFrom, mapper: mapper, redactor: r.redactor, tell: r.about.Settled},
		twice:    r.twice,
	}
	p.files.setUp(r, flags, p.settle)
	return p
}

func (p *pipeline) mapper() *mapping.Mapper { return p.mapping.mapper }

// How many rows go by between two looks at the context.
const rowsPerLook = 4096

func (p *pipeline) take(page Page, scanned mapping.Page) error {
	if err := p.compare.expect(page, scanned); err != nil {
		return err
	}
	var current row
	for number, record := range p.mapper().Records(scanned) {
		p.mapping.fill(&current, &page, number, record)
		if err := p.takeRow(&current, record); err != nil {
			return err
		}
		if number%rowsPerLook == 0 && p.ctx.Err() != nil {
			break
		}
	}
	return p.ctx.Err()
}

// takeRow takes a row that is mapped.
func (p *pipeline) takeRow(row *row, record *mapping.Record) error {
	p.identify.check(row, record)
	if row.note.Delete || row.note.failure != nil {
		return p.files.passInTurn(row)
	}
	p.count.preview(row, record)
	if err := p.twice.keepFirst(row, record); err != nil {
		return err
	}
	switch {
	case p.compare.needsFiles(row):
		return p.files.check(row, record)
	case p.compare.needsOrder():
		return p.files.passInTurn(row)
	}
	return p.settle(row)
}

// settle takes a row about which all is known.
func (p *pipeline) settle(row *row) error {
	var err error
	if !row.invalid {
		err = p.compare.add(row)
	} else if len(row.at.ID) > 0 {
		err = p.compare.reject(row)
	}
	p.count.add(row)
	return err
}

func (p *pipeline) flush() error { return p.files.release(true) }

// checkFeed makes the checks that need all rows.
func (p *pipeline) checkFeed(rows int) {
	if sound := rows - p.identify.unknown; sound > 0 {
		p.mapping.checkFeed(sound)
	}
	p.identify.checkFeed(rows)
}
