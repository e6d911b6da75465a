package importer

import (
	"errors"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
)

// A delta compares some rows of a feed with the store. It looks up only those,
// so its cost does not grow with the feed. The last row for an id wins.
type delta struct {
	run     *run
	ids     *check.IDs
	changes *changeList
	known   []deltaRow // by the number of the id
}

// A deltaRow is one id, in the store and after the rows so far. A zero digest means that it is not there.
type deltaRow struct {
	stored, current Digest
	deltaOnly       bool
	writtenBy       *MappingSummary // if that was another mapping than the run's
	isReplaced      bool            // by a valid row, or deleted
}

func newDelta(r *run, changes *changeList) *delta {
	changes.states.noted = map[string]bool{}
	return &delta{run: r, ids: &r.pipeline.identify.ids, changes: changes}
}

// expect looks up the ids of a page that no earlier row had.
func (d *delta) expect(page Page, scanned mapping.Page) error {
	firstNew := len(d.known)
	var ids []string
	for number, mapped := range d.run.pipeline.mapper().IDs(scanned) {
		id := page.note(number).id(mapped)
		if len(id) > 0 && d.ids.Expect(id) == len(d.known) {
			ids = append(ids, string(id))
			d.known = append(d.known, deltaRow{deltaOnly: true})
		}
	}
	if len(ids) == 0 {
		return nil
	}
	found, err := d.changes.store.Rows(d.run.ctx, ids)
	if err := errors.Join(err, d.changes.states.load(d.run.ctx, ids)); err != nil {
		return err
	}
	for i, id := range ids {
		if stored, ok := found[id]; ok {
			digest := digestOf(stored.Data)
			d.known[firstNew+i] = deltaRow{stored: digest, current: digest, deltaOnly: stored.DeltaOnly}
			if d.changes.tracker == nil && d.changes.counts.MappingChanged {
				d.known[firstNew+i].writtenBy = d.changes.lastMapping
			}
		}
	}
	if d.changes.tracker == nil {
		return nil
	}
	return d.changes.tracker.OtherMappings(d.run.ctx, d.run.mapping, ids, func(id []byte, writtenBy *MappingSummary) {
		number, _ := d.ids.Number(id)
		d.known[number].writtenBy = writtenBy
	})
}

// needsOrder is true because a row may undo one that is still waiting for its files.
func (*delta) needsOrder() bool { return true }

func (d *delta) needsFiles(row *row) bool {
	if row.invalid {
		return false
	}
	row.digest = digestOf(row.data)
	known := d.known[row.number]
	return known.stored != row.digest || d.changes.since(known.writtenBy).hasNewFiles
}

// add gives the row its action compared with the rows before it. The write is
// compared with the store, since only the last one for an id is applied.
func (d *delta) add(row *row) error {
	known := &d.known[row.number]
	row.action = actionBetween(known.current, row.digest)
	known.current, known.isReplaced = row.digest, true
	hadOtherMapping := known.writtenBy != nil && d.changes.tracker != nil // the store must learn that this one gives these values
	action := actionBetween(known.stored, row.digest)
	outcome := action
	if row.note.Delete {
		outcome = Delete // also of an id that was only ever invalid
	}
	if err := d.changes.states.valid(row.at.ID, outcome); err != nil {
		return err
	}
	return addWrite(&d.changes.writes, Write{
		Action: action, ID: row.at.ID, Digest: row.digest, Data: row.data,
		DeltaOnly: known.deltaOnly, void: known.stored == row.digest && !hadOtherMapping,
	})
}

func (d *delta) reject(row *row) error { return d.changes.states.invalid(row) }

func actionBetween(before, after Digest) Action {
	switch {
	case before == after:
		return Unchanged
	case before == Digest{}:
		return Insert
	case after == Digest{}:
		return Delete
	}
	return Update
}

// finish counts what is left of the writes. A row that a later one replaces has changed nothing.
func (d *delta) finish() error {
	err := d.changes.each(func(w Write) error {
		d.changes.count(w)
		return nil
	})
	counts := &d.changes.counts
	counts.Unchanged = d.run.report.Rows.Valid - counts.Insert - counts.Update - counts.Pruned
	if err != nil {
		return err
	}
	return errors.Join(d.changes.reviewUpdates(d.run.ctx, nil), d.reportOutdated())
}

// reportOutdated goes through the whole feed, so it is not for pushed rows.
func (d *delta) reportOutdated() error {
	if isPushed := d.run.about.Settled != nil; isPushed || d.changes.tracker == nil {
		return nil
	}
	kept := 0
	err := d.changes.tracker.OtherMappings(d.run.ctx, d.run.mapping, nil, func(id []byte, writtenBy *MappingSummary) {
		number, isKnown := d.ids.Number(id)
		if isReplaced := isKnown && d.known[number].isReplaced; !isReplaced && d.changes.since(writtenBy).outdates {
			kept++
		}
	})
	d.run.reportOutdated(kept)
	return err
}
