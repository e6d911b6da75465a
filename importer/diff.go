package importer

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/mapping"
)

// A differ gathers what is to be written. Its comparison is that of a snapshot or of a delta.
type differ struct {
	comparison
	store  Store
	counts DiffCounts
	writes spool.Spool
	limit  int // of changes listed for each action; negative for all
	listed map[Action][]Write
}

type comparison interface {
	// expect comes before the rows of a page.
	expect(Page, mapping.Page) error
	// stored reports whether the store has a row as it is.
	stored(*row) bool
	// add takes a valid row, and sets its action.
	add(*row) error
	finish() error
}

func (r *run) startDiff(store Store) error {
	d := &differ{store: store, limit: r.options.Examples, listed: map[Action][]Write{}}
	r.diff = d
	before, err := store.Mapping(r.ctx)
	if err != nil {
		return err
	}
	d.counts.MappingChanged = before != nil && before.fingerprint() != r.mapping.fingerprint()
	if r.about.Delta {
		d.comparison = &delta{run: r}
		return nil
	}
	s := &snapshot{run: r, apply: r.report.Command == "import"}
	d.comparison = s
	return store.Index(r.ctx, s.enter)
}

// fingerprint is equal for mappings that differ only in the order of their fields.
func (m MappingSummary) fingerprint() string {
	m.Fields = slices.SortedFunc(slices.Values(m.Fields), func(a, b FieldSummary) int { return strings.Compare(a.Name, b.Name) })
	data, _ := json.Marshal(m) // its only raw JSON is the defaults, which are checked
	return string(jsonx.AppendCanonical(nil, data))
}

// count enters a change in the report.
func (d *differ) count(w Write) {
	switch w.Action {
	case Insert:
		d.counts.Insert++
	case Update:
		d.counts.Update++
	case Delete:
		d.counts.Pruned++
	case Unchanged:
		return
	case Missing:
	}
	if d.limit < 0 || len(d.listed[w.Action]) < d.limit {
		d.listed[w.Action] = append(d.listed[w.Action], Write{Action: w.Action, ID: bytes.Clone(w.ID), Data: bytes.Clone(w.Data)})
	}
}

func (r *run) finishDiff() error {
	d := r.diff
	if err := d.finish(); err != nil {
		return err
	}
	r.report.Diff, r.report.Changes = new(d.counts), []Change{}
	for _, action := range []Action{Insert, Update, Missing, Delete} {
		changes, err := Describe(r.ctx, d.store, d.listed[action])
		if err != nil {
			return err
		}
		for _, change := range changes {
			change.SourceID = r.redactor.Text(change.SourceID)
			for name, field := range change.Fields {
				change.Fields[name] = FieldChange{jsonx.Rewrite(field.Old, r.redactor.Text), jsonx.Rewrite(field.New, r.redactor.Text)}
			}
			r.report.Changes = append(r.report.Changes, change)
		}
	}
	return nil
}
