package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/flyo-import/flyo-import/importer"
)

// An eventBatch writes an import's events into the states and the history.
type eventBatch struct {
	*Writer
	tx *sql.Tx

	// The values for each of the statements in flush.
	changedKeys, states, deletedKeys, entries []any

	events, bytes int
	hasEntries    bool // in any batch so far
}

const (
	eventsAtOnce = 4000
	eventBytes   = 2 << 20
)

// recordEvents must come before the rows are written. It reports whether the history has new entries.
func (w *Writer) recordEvents(ctx context.Context, tx *sql.Tx, changes *importer.Changeset) (hasEntries bool, err error) {
	ctx = context.WithoutCancel(ctx) // as for the rows: the transaction watches it
	b := &eventBatch{Writer: w, tx: tx}
	err = changes.Events(func(e importer.Event) error {
		b.add(e)
		if b.events < eventsAtOnce && b.bytes < eventBytes {
			return nil
		}
		return b.flush(ctx)
	})
	if err != nil {
		return false, err
	}
	return b.hasEntries, b.flush(ctx)
}

func (b *eventBatch) add(e importer.Event) {
	id := string(e.ID)
	switch e.Action {
	case importer.Delete:
		b.deletedKeys = append(b.deletedKeys, b.store.key(id))
	case importer.Invalid, importer.Missing:
		b.changedKeys = append(b.changedKeys, b.store.key(id))
		b.states = append(b.store.appendID(append(b.states, b.ID), id), string(e.Action), e.Reason[:])
	case importer.Restored, importer.Cleared:
		b.changedKeys = append(b.changedKeys, b.store.key(id))
	default:
	}
	if e.Action != importer.Cleared && b.KeepsHistory() {
		detail := sql.NullString{String: string(e.Detail), Valid: len(e.Detail) > 0}
		b.entries = append(b.store.appendID(append(b.entries, b.ID), id), b.run, string(e.Action), detail)
		b.hasEntries = true
	}
	b.events++
	b.bytes += len(e.ID) + len(e.Detail)
}

func (b *eventBatch) flush(ctx context.Context) error {
	id, key := b.store.idColumns(), b.store.keyColumn()
	idWidth := len(b.store.appendID(nil, ""))
	for _, statement := range []struct {
		sql    string
		width  int
		values []any
	}{
		{fmt.Sprintf(`DELETE FROM flyo_states WHERE feed_id = %d AND %s IN ({list})`, b.ID, key), 1, b.changedKeys},
		{fmt.Sprintf(`INSERT INTO flyo_states (feed_id, %s, state, reason) VALUES {list}`, id), idWidth + 3, b.states},
		// A row carries the run that has inserted it, so that must become an entry when the row goes.
		{fmt.Sprintf(`INSERT INTO flyo_history (feed_id, %[1]s, run_id, action) SELECT feed_id, %[1]s, inserted_run, 'insert'
			FROM flyo_rows WHERE feed_id = %d AND inserted_run IS NOT NULL AND %s IN ({list})`, id, b.ID, key), 1, b.deletedKeys},
		{fmt.Sprintf(`INSERT INTO flyo_history (feed_id, %s, run_id, action, detail) VALUES {list}`, id), idWidth + 4, b.entries},
	} {
		if err := b.store.Many(ctx, b.tx, statement.sql, statement.width, statement.values, nil); err != nil {
			return err
		}
	}
	*b = eventBatch{Writer: b.Writer, tx: b.tx, entries: b.entries[:0], hasEntries: b.hasEntries}
	return nil
}
