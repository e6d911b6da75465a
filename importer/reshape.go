package importer

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

// A reshaper takes the source's rows through the stages that come before the
// mapping, enrich and transform. A read that has neither has no reshaper.
type reshaper struct {
	in        *Intake
	plain     *mapping.Mapper // only checks the shape of a page
	enrich    *enrichStage    // may be nil
	transform *transformStage // may be nil

	waiting     []*batch // for their lookups, in the feed's order
	waitingRows int
	out         Page // the rows that have come out, and are not passed on yet
	passed      int  // the source rows that have been through
}

// A batch is some rows of one page.
type batch struct {
	page     Page // without its body
	rows     []sourceRow
	enriched chan struct{} // closed once the lookups are made
}

// A sourceRow is a row as the source sent it.
type sourceRow struct {
	json  []byte
	added [][]byte // the members that lookups have brought
	note  Note
}

// enriched returns the row with what was added. Of a repeated key the last counts, so a lookup replaces the row's own.
func (r *sourceRow) enriched() []byte {
	if len(r.added) == 0 {
		return r.json
	}
	open := bytes.TrimSpace(r.json[:len(r.json)-1])
	separator := []byte(",")
	if len(open) == len("{") {
		separator = nil
	}
	return slices.Concat(open, separator, bytes.Join(r.added, []byte(",")), []byte("}"))
}

// A pace says how far a reshaper works ahead of the mapping.
type pace struct {
	batchRows int
	// So many rows may wait behind a batch, so that the lookups never pause at the end of a small page.
	lookaheadRows int
}

var usualPace = pace{batchRows: 256, lookaheadRows: 64}

const maxOutBytes = 1 << 20

func newReshaper(in *Intake) *reshaper {
	s := &reshaper{in: in, plain: plainMapper(), enrich: in.run.enrich}
	if in.run.transformer != nil {
		s.transform = &transformStage{transformer: in.run.transformer}
	}
	return s
}

func (s *reshaper) mapper() *mapping.Mapper { return s.plain }

func (s *reshaper) take(page Page, _ mapping.Page) error {
	var rows []sourceRow
	number := 0
	for _, json := range jsonx.Members(page.Body) {
		number++
		row := sourceRow{json: bytes.Clone(json), note: page.note(number)}
		row.note.row = page.Offset + number
		if row.note.row == page.cutRow {
			row.note.failure = new(endUnproven.Because(rowMayBeCut))
		}
		rows = append(rows, row)
		if len(rows) == s.in.run.pace.batchRows {
			if err := s.add(page, rows); err != nil {
				return err
			}
			rows = nil
		}
	}
	return s.add(page, rows)
}

func (s *reshaper) add(page Page, rows []sourceRow) error {
	b := &batch{page: Page{Number: page.Number, URL: page.URL}, rows: rows, enriched: make(chan struct{})}
	s.waiting = append(s.waiting, b)
	s.waitingRows += len(rows)
	if s.enrich == nil {
		close(b.enriched)
		return s.release(0)
	}
	s.enrich.running.Go(func() {
		defer close(b.enriched)
		s.enrich.enrich(s.in.run.ctx, b.rows)
	})
	return s.release(s.in.run.pace.lookaheadRows)
}

// release passes on each batch that has at least that many rows behind it.
func (s *reshaper) release(behind int) error {
	for len(s.waiting) > 0 && s.waitingRows-len(s.waiting[0].rows) >= behind {
		head := s.waiting[0]
		s.waiting = slices.Delete(s.waiting, 0, 1)
		s.waitingRows -= len(head.rows)
		<-head.enriched
		if err := s.in.run.ctx.Err(); err != nil {
			return err
		}
		if err := s.passBatch(head); err != nil {
			return err
		}
	}
	return nil
}

func (s *reshaper) passBatch(b *batch) error {
	s.out = Page{Number: b.page.Number, URL: b.page.URL, Body: s.out.Body[:0]}
	err := s.transformAll(b.rows)
	if errors.Is(err, errTooSlow) {
		s.end(b.page)
		return cmp.Or(s.passOut(), errReadEnded)
	}
	if err != nil {
		return err
	}
	return s.passOut()
}

func (s *reshaper) transformAll(rows []sourceRow) error {
	if s.transform != nil {
		return s.transform.apply(s.in.run.ctx, rows, s.collect)
	}
	for i := range rows {
		if err := s.collect(&rows[i], [][]byte{rows[i].enriched()}); err != nil {
			return err
		}
	}
	return nil
}

// end drops the rows that have not been through, as if they had not been read.
func (s *reshaper) end(at Page) {
	s.waiting = nil
	s.in.rows = s.passed
	s.in.pages = at.Number
	s.in.Fail(tooSlow(), at)
}

// collect takes what became of one source row. One that has failed goes on as it was sent, so that the mapping can name it.
func (s *reshaper) collect(row *sourceRow, outputs [][]byte) error {
	s.passed++
	if row.note.failure != nil {
		outputs = [][]byte{row.json}
	}
	if len(outputs) == 0 {
		s.in.filtered++
	}
	for _, output := range outputs {
		s.out.Body = append(append(s.out.Body, ','), output...)
		s.out.Notes = append(s.out.Notes, row.note)
	}
	if len(s.out.Body) < maxOutBytes {
		return nil
	}
	return s.passOut()
}

func (s *reshaper) passOut() error {
	if len(s.out.Notes) == 0 {
		return nil
	}
	page := s.out
	page.Body[0] = '['
	page.Body = append(page.Body, ']')
	s.out.Body = page.Body[:0]
	s.out.Notes = nil
	scanned, ok := s.in.next.mapper().Scan(page.Body)
	if !ok {
		return errors.New("the transform gave a row that is not a JSON object")
	}
	return s.in.next.take(page, scanned)
}

func (s *reshaper) flush() error {
	if err := s.release(0); err != nil && !errors.Is(err, errReadEnded) {
		return err
	}
	return s.in.next.flush()
}
