package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// History returns what has happened to the row with that id, the newest first.
func (f *Feed) History(ctx context.Context, id string) ([]importer.HistoryEntry, error) {
	if !f.hasHistory() {
		return []importer.HistoryEntry{}, nil
	}
	entries, err := f.entries(ctx, id)
	if err != nil {
		return nil, err
	}
	current, err := f.Rows(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	fillInserts(entries, current[id].Data)

	// An old entry may still be there when those after it have been dropped.
	var expired int64
	err = f.q.QueryRowContext(ctx, `SELECT history_expired FROM flyo_feeds WHERE id = $1`, f.ID).Scan(&expired)
	isExpired := func(e importer.HistoryEntry) bool { return e.Run <= expired && e.Run != entries[0].Run }
	if i := slices.IndexFunc(entries, isExpired); i >= 0 {
		entries = entries[:i]
	}
	return entries, f.store.failed(err)
}

// entries returns an insert without its fields. Within a run, a row's state comes after its values.
func (f *Feed) entries(ctx context.Context, id string) ([]importer.HistoryEntry, error) {
	query := fmt.Sprintf(`SELECT entry.run_id, at, origin, action, detail FROM (
			SELECT run_id, action, CAST(detail AS TEXT) AS detail FROM flyo_history WHERE feed_id = $1 AND %[1]s = $2
			UNION ALL SELECT inserted_run, 'insert', NULL FROM flyo_rows WHERE feed_id = $1 AND %[1]s = $2
		) AS entry JOIN flyo_history_runs AS run ON run.feed_id = $1 AND run.run_id = entry.run_id
		ORDER BY entry.run_id DESC, action IN ('insert', 'update', 'delete')`, f.store.keyColumn())
	entries := []importer.HistoryEntry{}
	err := Each(f.q.QueryContext(ctx, query, f.ID, f.store.key(id)))(func(rows *sql.Rows) error {
		e := importer.HistoryEntry{Fields: map[string]importer.FieldChange{}, Findings: []validate.Finding{}}
		var detail []byte
		err := rows.Scan(&e.Run, &e.At, &e.Origin, &e.Action, &detail)
		switch {
		case err != nil || detail == nil:
		case e.Action == importer.Invalid:
			err = json.Unmarshal(detail, &e.Findings)
		default:
			err = json.Unmarshal(detail, &e.Fields)
		}
		entries = append(entries, e)
		return err
	})
	return entries, f.store.failed(err)
}

// fillInserts finds the values that a row had when it was inserted, by undoing the later changes.
func fillInserts(entries []importer.HistoryEntry, current []byte) {
	values := jsonx.Object(current)
	for _, e := range entries {
		for name, change := range e.Fields {
			values[name] = change.Old
		}
		if e.Action != importer.Insert {
			continue
		}
		for name, value := range values {
			e.Fields[name] = importer.FieldChange{Old: []byte(jsonx.Null), New: value}
		}
		clear(values)
	}
}

// EachID visits the ids of the rows, and then those that have only a history or a state. One may come twice.
func (f *Feed) EachID(ctx context.Context, visit func(id []byte)) error {
	query := `SELECT source_id FROM flyo_rows WHERE feed_id = $1`
	if f.hasHistory() {
		query += ` UNION ALL SELECT source_id FROM flyo_history WHERE feed_id = $1 AND action = 'delete'
			UNION ALL SELECT source_id FROM flyo_states WHERE feed_id = $1`
	}
	var id sql.RawBytes
	return f.Query(ctx, query, func(rows *sql.Rows) error {
		err := rows.Scan(&id)
		visit(f.store.readID(id))
		return err
	})
}
