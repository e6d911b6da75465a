package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// A Retention says how long the history of a feed's rows is kept. The zero value is the default.
type Retention struct {
	Off  bool
	Keep time.Duration
}

const defaultRetention = 90 * 24 * time.Hour

// KeepsHistory implements [importer.Tracker].
func (w *Writer) KeepsHistory() bool { return !w.retention.Off }

// closeHistory enters the time of a run that the history refers to, and drops what has expired.
func (w *Writer) closeHistory(ctx context.Context, tx *sql.Tx, isReferredTo bool) error {
	if w.retention.Off {
		return w.execAll(ctx, tx, nil, `DELETE FROM flyo_history WHERE feed_id = $1`, `DELETE FROM flyo_history_runs WHERE feed_id = $1`)
	}
	now := time.Now()
	if isReferredTo {
		const insert = `INSERT INTO flyo_history_runs (feed_id, run_id, origin, at) VALUES ($1, $2, $3, $4)`
		if _, err := tx.ExecContext(ctx, insert, w.ID, w.run, w.origin, Stamp(now)); err != nil {
			return err
		}
	}
	lastExpired, err := w.lastExpiredRun(ctx, tx, now)
	if err != nil || lastExpired == 0 {
		return err
	}
	// The newest entry of each id stays, and so does the time of each run that a row or an entry names.
	return w.execAll(ctx, tx, []any{lastExpired},
		fmt.Sprintf(`DELETE FROM flyo_history WHERE feed_id = $1 AND run_id <= $2 AND EXISTS (SELECT 1 FROM flyo_history AS later
			WHERE later.feed_id = $1 AND later.%[1]s = flyo_history.%[1]s AND later.run_id > flyo_history.run_id)`, w.store.keyColumn()),
		`DELETE FROM flyo_history_runs WHERE feed_id = $1 AND run_id <= $2 AND run_id NOT IN (
			SELECT run_id FROM flyo_history WHERE feed_id = $1 UNION
			SELECT inserted_run FROM flyo_rows WHERE feed_id = $1 AND inserted_run IS NOT NULL)`,
		`UPDATE flyo_feeds SET history_expired = $2 WHERE id = $1`)
}

// lastExpiredRun returns 0 until dropping entries is worth a pass over all of them.
func (w *Writer) lastExpiredRun(ctx context.Context, tx *sql.Tx, now time.Time) (run int64, err error) {
	const pending = ` FROM flyo_history_runs WHERE feed_id = $1 AND run_id > (SELECT history_expired FROM flyo_feeds WHERE id = $1)`
	keep := cmp.Or(w.retention.Keep, defaultRetention)
	slack := min(keep/20, 24*time.Hour)
	var oldest string
	err = tx.QueryRowContext(ctx, `SELECT at`+pending+` ORDER BY run_id LIMIT 1`, w.ID).Scan(&oldest)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return 0, nil
	case err != nil || oldest >= Stamp(now.Add(-keep-slack)):
		return 0, err
	}
	err = tx.QueryRowContext(ctx, `SELECT max(run_id)`+pending+` AND at < $2`, w.ID, Stamp(now.Add(-keep))).Scan(&run)
	return run, err
}

// execAll runs statements whose parameters are the feed's key, and then these.
func (w *Writer) execAll(ctx context.Context, tx *sql.Tx, args []any, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement, append([]any{w.ID}, args...)...); err != nil {
			return err
		}
	}
	return nil
}
