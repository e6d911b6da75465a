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
	id, idWidth := b.store.idColumns(), len(b.store.appendID(nil, ""))
	hasKey := fmt.Sprintf("feed_id = %d AND %s {keys}", b.ID, b.store.keyColumn())
	if err := b.store.Delete(ctx, b.tx, "flyo_states", hasKey, b.changedKeys); err != nil {
		return err
	}
	addStates := `INSERT INTO flyo_states (feed_id, ` + id + `, state, reason) VALUES {list}`
	if err := b.store.Many(ctx, b.tx, addStates, idWidth+3, b.states, nil); err != nil {
		return err
	}
	// A row carries the run that has inserted it, so that must become an entry when the row goes.
	history := `flyo_history (feed_id, ` + id + `, run_id, action)`
	inserts := `SELECT feed_id, ` + id + `, inserted_run, 'insert' FROM flyo_rows WHERE inserted_run IS NOT NULL AND ` + hasKey
	if err := b.store.insertFound(ctx, b.tx, history, inserts, b.deletedKeys); err != nil {
		return err
	}
	addEntries := `INSERT INTO flyo_history (feed_id, ` + id + `, run_id, action, detail) VALUES {list}`
	if err := b.store.Many(ctx, b.tx, addEntries, idWidth+4, b.entries, nil); err != nil {
		return err
	}
	*b = eventBatch{Writer: b.Writer, tx: b.tx, entries: b.entries[:0], hasEntries: b.hasEntries}
	return nil
}
