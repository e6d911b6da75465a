package importer

import (
	"bytes"
	"context"
	"slices"
	"unique"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// Describe gives the old and new values of writes that the store has not applied yet.
func Describe(ctx context.Context, store Store, writes []Write) ([]Change, error) {
	var ids []string
	for _, w := range writes {
		if w.Action == Update || w.Action == Delete {
			ids = append(ids, string(w.ID))
		}
	}
	stored, err := store.Rows(ctx, ids)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(writes))
	for i, w := range writes {
		changes[i] = Change{Action: w.Action, SourceID: string(w.ID), Fields: changedFields(stored[string(w.ID)].Data, w.Data)}
	}
	return changes, nil
}

// changedFields compares two rows' data, either of which may be empty.
func changedFields(before, after []byte) map[string]FieldChange {
	fields := map[string]FieldChange{}
	for _, e := range appendEdits(nil, before, after) {
		fields[unique.Make(e.name).Value()] = e.FieldChange // all rows share the names
	}
	return fields
}

// An edit is one changed field.
type edit struct {
	name string
	FieldChange
}

// placesOf counts from 1, so that 0 is for a name that no edit has.
func placesOf(edits []edit) map[string]int {
	places := make(map[string]int, len(edits))
	for i, e := range edits {
		places[e.name] = i + 1
	}
	return places
}

// appendEdits compares two rows' data. A field that only one of them has counts as changed, even if it is null there.
func appendEdits(edits []edit, before, after []byte) []edit {
	null := []byte(jsonx.Null)
	start := len(edits)
	for name, value := range jsonx.Members(before) {
		edits = append(edits, edit{name, FieldChange{Old: value}})
	}
	old, next := len(edits), start
	var places map[string]int // of the old fields
	for name, value := range jsonx.Members(after) {
		// Both rows nearly always have the same fields in the same order.
		if next == old || edits[next].name != name {
			if places == nil {
				places = placesOf(edits[start:old])
			}
			next = start + places[name] - 1
		}
		if next < start {
			edits = append(edits, edit{name, FieldChange{New: value}})
			next = start
			continue
		}
		edits[next].New = value
		next++
	}
	changed := slices.DeleteFunc(edits[start:], func(e edit) bool { return bytes.Equal(e.Old, e.New) })
	for i := range changed {
		if changed[i].Old == nil {
			changed[i].Old = null
		} else if changed[i].New == nil {
			changed[i].New = null
		}
	}
	return edits[:start+len(changed)]
}

func (r *run) listChanges(store Store, writes []Write) error {
	r.report.Changes = slices.Grow(r.report.Changes, len(writes))
	for portion := range slices.Chunk(writes, 100) {
		described, err := Describe(r.ctx, store, portion)
		if err != nil {
			return err
		}
		for _, change := range described {
			r.report.Changes = append(r.report.Changes, redacted(change, r.redactor.Text))
		}
		clear(portion) // the report has copies
	}
	return nil
}

func redacted(change Change, redact func(string) string) Change {
	change.SourceID = redact(change.SourceID)
	for name, field := range change.Fields {
		change.Fields[name] = FieldChange{redactedValue(field.Old, redact), redactedValue(field.New, redact)}
	}
	return change
}

func redactedValue(value []byte, redact func(string) string) []byte {
	return bytes.Clone(jsonx.Rewrite(value, redact)) // without the room that it has grown into
}
