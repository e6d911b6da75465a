package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/flyo-import/flyo-import/importer"
)

// hasHistory is false for a feed that is not there, and in a store of format 1 that is only read.
func (f *Feed) hasHistory() bool { return f.q != nil && f.store.format >= 2 }

// States implements [importer.Tracker].
func (f *Feed) States(ctx context.Context, ids []string, visit func(id []byte, state importer.State)) error {
	if !f.hasHistory() {
		return nil
	}
	var id, reason sql.RawBytes
	read := func(rows *sql.Rows) error {
		var state importer.State
		err := rows.Scan(&id, &state.Action, &reason)
		copy(state.Reason[:], reason)
		if err == nil {
			visit(f.store.readID(id), state)
		}
		return err
	}
	const query = `SELECT source_id, state, reason FROM flyo_states WHERE feed_id = `
	if ids == nil {
		return f.Query(ctx, query+"$1", read)
	}
	return f.store.Find(ctx, f.q, fmt.Sprintf(query+"%d AND %s {keys}", f.ID, f.store.keyColumn()), f.keys(ids), read)
}

// AcceptedRows implements [importer.Tracker].
func (f *Feed) AcceptedRows(ctx context.Context) (accepted int, err error) {
	if f.hasHistory() {
		err = f.q.QueryRowContext(ctx, `SELECT accepted_rows FROM flyo_feeds WHERE id = $1`, f.ID).Scan(&accepted)
	}
	return accepted, f.store.failed(err)
}

// KeepsHistory implements [importer.Tracker]. Only a [Writer] does.
func (*Feed) KeepsHistory() bool { return false }
