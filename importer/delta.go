package importer

import (
	"github.com/flyo-import/flyo-import/mapping"
)

// A delta compares some rows of a feed with the store. It looks up only those,
// so its cost does not grow with the feed. The last row for an id wins.
type delta struct {
	*run
	known []deltaRow // by the number of the id
}

// A deltaRow is one id, in the store and after the rows so far. A zero digest means that it is not there.
type deltaRow struct {
	stored, current Digest
	deltaOnly       bool
}

func (d *delta) expect(page Page, scanned mapping.Page) error {
	var ids []string
	for number, record := range d.rows.Records(scanned) {
		if id := page.note(number).id(record); len(id) > 0 && d.ids.Expect(id) == len(d.known) {
			ids, d.known = append(ids, string(id)), append(d.known, deltaRow{deltaOnly: true})
		}
	}
	found, err := d.diff.store.Rows(d.ctx, ids)
	for i, id := range ids {
		if stored, ok := found[id]; ok {
			digest := digestOf(stored.Data)
			d.known[len(d.known)-len(ids)+i] = deltaRow{digest, digest, stored.DeltaOnly}
		}
	}
	return err
}

func (d *delta) stored(row *row) bool { return d.known[row.number].stored == row.digest }

// add gives the row its action after the rows before it, and the store the write that takes it there at once.
func (d *delta) add(row *row) error {
	id := &d.known[row.number]
	row.action, id.current = change(id.current, row.digest), row.digest
	return addWrite(&d.diff.writes, Write{
		Action: change(id.stored, row.digest), ID: row.at.ID, Digest: row.digest, Data: row.data, DeltaOnly: id.deltaOnly, void: id.stored == row.digest,
	})
}

func change(before, after Digest) Action {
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
	counts := &d.diff.counts
	err := (&Changeset{writes: &d.diff.writes}).Each(func(w Write) error {
		d.diff.count(w)
		return nil
	})
	counts.Unchanged = d.report.Rows.Valid - counts.Insert - counts.Update - counts.Pruned
	return err
}
