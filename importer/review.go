package importer

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
)

// FieldCounts says in how many updates each field has changed. Its JSON is an object of those numbers.
// It is no map, so that [DiffCounts] can be compared with ==.
type FieldCounts struct{ object string }

// Map returns the counts by the field's name.
func (c FieldCounts) Map() map[string]int {
	counts := map[string]int{}
	_ = json.Unmarshal([]byte(c.object), &counts) // the zero value has none
	return counts
}

// MarshalJSON implements [json.Marshaler].
func (c FieldCounts) MarshalJSON() ([]byte, error) { return jsonx.Marshal(c.Map()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *FieldCounts) UnmarshalJSON(data []byte) error {
	var counts map[string]int
	err := json.Unmarshal(data, &counts)
	*c = fieldCountsOf(counts)
	return err
}

func fieldCountsOf(counts map[string]int) FieldCounts {
	if len(counts) == 0 {
		return FieldCounts{}
	}
	object, _ := json.Marshal(counts)
	return FieldCounts{string(object)}
}

// eachWithOld visits the writes of one action, each with the fields in which it differs from the stored row.
func (c *changeList) eachWithOld(ctx context.Context, action Action, visit func(id []byte, edits []edit) error) error {
	var ids []string
	var rows [][]byte
	var edits []edit
	var portion spool.Portion
	size := 0
	flush := func() error {
		stored, err := c.store.Rows(ctx, ids)
		loaded := 0
		for i := 0; i < len(ids) && err == nil; i++ {
			loaded += len(stored[ids[i]].Data)
			edits = appendEdits(edits[:0], stored[ids[i]].Data, rows[i])
			err = visit([]byte(ids[i]), edits)
		}
		portion.Loaded(len(ids), loaded)
		ids, rows, size = ids[:0], rows[:0], 0
		return err
	}
	err := c.each(func(w Write) error {
		if w.Action != action {
			return nil
		}
		ids = append(ids, string(w.ID))
		rows = append(rows, bytes.Clone(w.Data))
		size += len(w.Data)
		if !portion.IsFull(len(ids), size) {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

func (c *changeList) each(visit func(Write) error) error {
	return (&Changeset{writes: &c.writes}).Each(visit)
}

// reviewUpdates counts the changed fields and keeps them for the history. watch, if set, sees each update.
func (c *changeList) reviewUpdates(ctx context.Context, watch func(id []byte, edits []edit)) error {
	if c.counts.Update == 0 {
		return nil
	}
	counts := map[string]int{}
	err := c.eachWithOld(ctx, Update, func(id []byte, edits []edit) error {
		for _, e := range edits {
			counts[e.name]++
		}
		if watch != nil {
			watch(id, edits)
		}
		return c.keepEdits(id, Update, edits)
	})
	c.counts.Fields = fieldCountsOf(counts)
	return err
}

// reviewDeletes keeps the last values of the rows that go.
func (c *changeList) reviewDeletes(ctx context.Context) error {
	if c.counts.Pruned == 0 || !c.keepsHistory {
		return nil
	}
	return c.eachWithOld(ctx, Delete, func(id []byte, edits []edit) error { return c.keepEdits(id, Delete, edits) })
}

func (c *changeList) keepEdits(id []byte, action Action, edits []edit) error {
	if !c.keepsHistory {
		return nil
	}
	detail := c.scratch[:0]
	detail = append(detail, '{')
	for i, e := range edits {
		if i > 0 {
			detail = append(detail, ',')
		}
		detail = jsonx.AppendQuote(detail, e.name)
		detail = append(append(detail, `:{"old":`...), e.Old...)
		detail = append(append(detail, `,"new":`...), e.New...)
		detail = append(detail, '}')
	}
	detail = append(detail, '}')
	c.scratch = detail
	return addEvent(&c.edits, Event{ID: id, State: State{Action: action}, Detail: c.scratch})
}
