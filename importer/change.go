package importer

import (
	"bytes"
	"context"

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

// changedFields compares two rows' data, either of which may be empty. A field
// that only one of them has counts as changed, even if it is null there.
func changedFields(before, after []byte) map[string]FieldChange {
	null := []byte(jsonx.Null)
	fields := map[string]FieldChange{}
	for name, value := range jsonx.Members(before) {
		fields[name] = FieldChange{Old: value, New: null}
	}
	for name, value := range jsonx.Members(after) {
		switch field, had := fields[name]; {
		case !had:
			fields[name] = FieldChange{Old: null, New: value}
		case bytes.Equal(field.Old, value):
			delete(fields, name)
		default:
			fields[name] = FieldChange{Old: field.Old, New: value}
		}
	}
	return fields
}
