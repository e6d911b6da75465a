package store

import (
	"context"
	"database/sql"
	"fmt"
)

// This file keeps what a feed's health is judged by.

// A FeedState is what the store knows of a feed besides its rows and runs.
type FeedState struct {
	LastSuccess string // when the last complete import was stored, or nothing
	// Modified is when the rows or the mapping last changed, in Unix seconds. It grows with every
	// change, even if that puts it ahead of the clock. It is 0 if the store does not know.
	Modified int64
	// Alerted is true from the announcement of a failure to that of the recovery.
	Alerted bool
}

// FeedState returns the zero value for a feed that is not there.
func (f *Feed) FeedState(ctx context.Context) (p FeedState, err error) {
	if f.q == nil {
		return p, nil
	}
	query := `SELECT coalesce(last_success, ''), modified, alerted FROM flyo_feeds WHERE id = $1`
	if !f.hasHistory() {
		query = `SELECT coalesce(max(finished_at), ''), 0, false FROM flyo_runs
			WHERE feed_id = $1 AND origin = 'import' AND CAST(summary AS TEXT) LIKE '%"complete":true%"applied":true%'`
	}
	err = f.q.QueryRowContext(ctx, query, f.ID).Scan(&p.LastSuccess, &p.Modified, &p.Alerted)
	return p, f.store.failed(err)
}

// SetAlerted belongs in the transaction that queues the announcement.
func (*Store) SetAlerted(ctx context.Context, tx *sql.Tx, feed string, alerted bool) error {
	_, err := tx.ExecContext(ctx, `UPDATE flyo_feeds SET alerted = $1 WHERE name = $2`, alerted, feed)
	return err
}

// A Trouble is why a part of a connector does not work at the moment.
type Trouble struct{ Connector, Part, Cause string }

// Troubles returns them in a fixed order.
func (f *Feed) Troubles(ctx context.Context) (troubles []Trouble, err error) {
	if !f.hasHistory() {
		return nil, nil
	}
	const query = `SELECT connector, part, cause FROM flyo_troubles WHERE feed_id = $1 ORDER BY connector, part`
	err = f.Query(ctx, query, func(rows *sql.Rows) error {
		var t Trouble
		err := rows.Scan(&t.Connector, &t.Part, &t.Cause)
		troubles = append(troubles, t)
		return err
	})
	return troubles, err
}

// NoteTrouble replaces what is known of that part. Without a cause, the part works.
func (s *Store) NoteTrouble(ctx context.Context, feed int64, t Trouble) error {
	if t.Cause == "" {
		return s.Exec(ctx, `DELETE FROM flyo_troubles WHERE feed_id = $1 AND connector = $2 AND part = $3`, feed, t.Connector, t.Part)
	}
	return s.Exec(ctx, `INSERT INTO flyo_troubles (feed_id, connector, part, cause) VALUES ($1, $2, $3, $4)
		ON CONFLICT (feed_id, connector, part) DO UPDATE SET cause = excluded.cause`, feed, t.Connector, t.Part, Storable(t.Cause))
}

// LastImports returns the newest reads of the feed's own source. It leaves out one that is
// running, and those that were told to stop, since neither says anything about the source.
func (f *Feed) LastImports(ctx context.Context, limit int) ([]Run, error) {
	return f.runs(ctx, fmt.Sprintf(`AND origin = '%s' AND %s ORDER BY id DESC LIMIT %d`, ownSource, hasOutcome, limit))
}

// LastPushes does the same for the runs of the connectors.
func (f *Feed) LastPushes(ctx context.Context, limit int) ([]Run, error) {
	return f.runs(ctx, fmt.Sprintf(`AND origin <> '%s' AND %s ORDER BY id DESC LIMIT %d`, ownSource, hasOutcome, limit))
}

// LastStoredPush returns when the newest push that was stored has ended, or nothing.
func (f *Feed) LastStoredPush(ctx context.Context) (string, error) {
	runs, err := f.runs(ctx, fmt.Sprintf(`AND origin <> '%s' AND summary IS NOT NULL ORDER BY id DESC LIMIT 1`, ownSource))
	if len(runs) == 0 {
		return "", err
	}
	return runs[0].FinishedAt, err
}

// A run whose process died is interrupted too, but has no end.
const hasOutcome = `status <> 'running' AND (status <> 'interrupted' OR finished_at IS NULL)`

// FirstAttempt returns when the oldest import that is kept has started, or nothing.
func (f *Feed) FirstAttempt(ctx context.Context) (string, error) {
	runs, err := f.runs(ctx, fmt.Sprintf(`AND origin = '%s' ORDER BY id LIMIT 1`, ownSource))
	if len(runs) == 0 {
		return "", err
	}
	return runs[0].StartedAt, err
}
