package importer

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
)

// A differ compares rows with the store, and gathers what is to be written.
type differ struct {
	store  Store
	stored []Digest // by the number of the id; the stored ids have the lowest
	counts DiffCounts
	apply  bool // the writes are needed
	writes spool.Spool
	limit  int // of changes listed for each action; negative for all
	listed map[Action][]Write
}

func (r *run) startDiff(store Store) error {
	d := &differ{store: store, apply: r.report.Command == "import", limit: r.options.Examples, listed: map[Action][]Write{}}
	r.diff = d
	before, err := store.Mapping(r.ctx)
	if err != nil {
		return err
	}
	d.counts.MappingChanged = before != nil && before.fingerprint() != r.mapping.fingerprint()
	return store.Index(r.ctx, func(id []byte, digest Digest) {
		r.ids.Expect(id)
		d.stored = append(d.stored, digest)
	})
}

// fingerprint is equal for mappings that differ only in the order of their fields.
func (m MappingSummary) fingerprint() string {
	m.Fields = slices.SortedFunc(slices.Values(m.Fields), func(a, b FieldSummary) int { return strings.Compare(a.Name, b.Name) })
	data, _ := json.Marshal(m) // its only raw JSON is the defaults, which are checked
	return string(jsonx.AppendCanonical(nil, data))
}

func (d *differ) classify(row *row, number int) {
	row.digest = digestOf(row.data)
	switch {
	case number >= len(d.stored):
		row.action = Insert
	case d.stored[number] == row.digest:
		row.action = Unchanged
	default:
		row.action = Update
	}
}

func (d *differ) add(row *row) error {
	count := &d.counts.Insert
	switch row.action {
	case Unchanged:
		d.counts.Unchanged++
		return nil
	case Update:
		count = &d.counts.Update
	default:
	}
	*count++
	w := Write{Action: row.action, ID: row.at.ID, Digest: row.digest, Data: row.data}
	if d.limit < 0 || *count <= d.limit {
		d.listed[w.Action] = append(d.listed[w.Action], Write{Action: w.Action, ID: bytes.Clone(w.ID), Data: bytes.Clone(w.Data)})
	}
	if !d.apply {
		return nil
	}
	return addWrite(&d.writes, w)
}

func (r *run) finishDiff() error {
	if err := r.settleMissing(); err != nil {
		return err
	}
	d := r.diff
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
