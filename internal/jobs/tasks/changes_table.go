package tasks

import (
	"context"
	"database/sql"

	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
)

// changesTable owns flyo_changes: what each import changed, for its tasks, in parts numbered from 0.
type changesTable struct{ store *store.Store }

func (changesTable) addPart(ctx context.Context, tx *sql.Tx, feed, run int64, number int, part []byte) error {
	const statement = `INSERT INTO flyo_changes (run_id, part, feed_id, changes) VALUES ($1, $2, $3, $4)`
	_, err := tx.ExecContext(ctx, statement, run, number, feed, string(part))
	return err
}

// part also reports whether the run has a later one.
func (t changesTable) part(ctx context.Context, run int64, number int) (part []byte, more bool, err error) {
	const query = `SELECT changes, EXISTS (SELECT 1 FROM flyo_changes WHERE run_id = $1 AND part > $2)
		FROM flyo_changes WHERE run_id = $1 AND part = $2`
	err = t.store.DB().QueryRowContext(ctx, query, run, number).Scan(&part, &more)
	return part, more, err
}

// deleteUnused deletes the changes of the feed's runs that no job is about.
func (changesTable) deleteUnused(ctx context.Context, tx *sql.Tx, feed int64) error {
	const statement = `DELETE FROM flyo_changes WHERE feed_id = $1 AND run_id NOT IN (` + jobs.RunsInUse + `)`
	_, err := tx.ExecContext(ctx, statement, feed)
	return err
}
