package importer

import (
	"bytes"

	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/mapping"
)

// A comparison is the stage that holds rows against the store.
type comparison interface {
	// expect comes before the rows of a page.
	expect(Page, mapping.Page) error
	// needsFiles reports whether a row's files are to be requested. They are not if nothing of it will be written.
	needsFiles(*row) bool
	// needsOrder reports whether a row must wait for those before it even so.
	needsOrder() bool
	// add takes a valid row, and sets its action.
	add(*row) error
	// reject takes an invalid row that has an id.
	reject(*row) error
}

// A storeComparison is that of a snapshot or of a delta.
type storeComparison interface {
	comparison
	finish() error
}

// noStore is the comparison of lint.
type noStore struct{}

func (noStore) expect(Page, mapping.Page) error { return nil }
func (noStore) needsFiles(*row) bool            { return true }
func (noStore) needsOrder() bool                { return true }
func (noStore) add(*row) error                  { return nil }
func (noStore) reject(*row) error               { return nil }

// A changeList gathers what is to be written, and what the report says of that.
type changeList struct {
	store      Store
	comparison storeComparison
	counts     DiffCounts
	writes     spool.Spool
	limit      int // of changes listed for each action; negative for all
	listed     map[Action][]Write

	mapping      *MappingSummary // the run's
	remappings   map[*MappingSummary]remapping
	lastMapping  *MappingSummary // nil before the first import
	tracker      Tracker         // nil unless the store is one
	states       stateBook
	keepsHistory bool
	edits        spool.Spool // the events of updates and deletes
	scratch      []byte
	acceptedRows int
}

func newChangeList(r *run, store Store) *changeList {
	c := &changeList{store: store, limit: r.options.Examples, listed: map[Action][]Write{}}
	c.mapping, c.remappings = &r.mapping, map[*MappingSummary]remapping{}
	c.tracker, _ = store.(Tracker)
	c.states = stateBook{tracker: c.tracker, findings: r.findings, writes: r.writes(), before: map[string]State{}}
	c.keepsHistory = r.writes() && c.tracker != nil && c.tracker.KeepsHistory()
	return c
}

func (c *changeList) close() {
	c.writes.Close()
	c.edits.Close()
	c.states.events.Close()
}

func (c *changeList) changeset(r *run, report *Report) *Changeset {
	return &Changeset{
		Report: report, Mapping: r.mapping, Len: c.counts.Insert + c.counts.Update + c.counts.Pruned,
		IsSnapshot: r.coverage.isSnapshot(), AcceptedRows: c.acceptedRows,
		writes: &c.writes, events: [2]*spool.Spool{&c.edits, &c.states.events},
	}
}

// count enters a change in the report.
func (c *changeList) count(w Write) {
	switch w.Action {
	case Insert:
		c.counts.Insert++
	case Update:
		c.counts.Update++
	case Delete:
		c.counts.Pruned++
	case Unchanged:
		return
	default:
	}
	if c.limit < 0 || len(c.listed[w.Action]) < c.limit {
		c.listed[w.Action] = append(c.listed[w.Action], Write{Action: w.Action, ID: bytes.Clone(w.ID), Data: bytes.Clone(w.Data)})
	}
}

func (r *run) startComparison(changes *changeList) error {
	before, err := changes.store.Mapping(r.ctx)
	if err != nil {
		return err
	}
	changes.counts.MappingChanged = before != nil && !before.Equal(r.mapping)
	changes.lastMapping = before
	changes.comparison, err = r.coverage.newComparison(r, changes)
	r.pipeline.compare = changes.comparison
	r.pipeline.mapping.flags.keepsErrors = changes.states.writes && changes.tracker != nil
	return err
}

func (r *run) finishComparison(changes *changeList) error {
	if err := changes.comparison.finish(); err != nil {
		return err
	}
	if err := changes.reviewDeletes(r.ctx); err != nil {
		return err
	}
	changes.counts.HeldBack = r.isHeldBack()
	r.report.Diff = new(changes.counts)
	r.report.Changes = []Change{}
	for _, action := range []Action{Insert, Update, Missing, Delete} {
		if err := r.listChanges(changes.store, changes.listed[action]); err != nil {
			return err
		}
	}
	return nil
}
