package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// KeptRuns is how many runs the audit log keeps for each feed and origin.
const KeptRuns = 1000

// A Run is one entry of the audit log.
type Run struct {
	ID         int64  `json:"id"`
	Origin     string `json:"origin"` // import, or the connector that was handed the rows
	StartedAt  string `json:"started_at"`
	FinishedAt string `json:"finished_at,omitempty"`
	// Status is running, ok, findings (the report is not OK), failed (the tool did) or interrupted.
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	Summary
}

// IsImport tells a read of the feed's own source from a run that was handed its rows.
func (r Run) IsImport() bool { return r.Origin == ownSource }

// Took returns how long a run has taken, if it has ended.
func (r Run) Took() (took time.Duration, hasEnded bool) {
	started, _ := time.Parse(time.RFC3339, r.StartedAt)
	finished, err := time.Parse(time.RFC3339, r.FinishedAt)
	return finished.Sub(started), err == nil
}

// A Summary is the head of a report, kept apart so that a list of runs loads no reports.
type Summary struct {
	OK     bool                    `json:"ok"`
	Source *importer.SourceSummary `json:"source,omitempty"`
	Rows   *importer.RowCounts     `json:"rows,omitempty"`
	Diff   *importer.DiffCounts    `json:"diff,omitempty"`
}

// Stamp writes a time as the store does: fixed in width, so that text order is time order.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// endCopiedRuns ends the runs that go on only in the original. Without an end, the copy would take them for runs that have died.
func endCopiedRuns(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `UPDATE flyo_runs SET status = 'interrupted', finished_at = started_at WHERE status = 'running'`)
	return err
}

// startRun needs the feed's lock: whatever is still running then has died.
func startRun(ctx context.Context, q Querier, feed int64, origin string) (id int64, err error) {
	// This lets only one run start at a time, even if a lock was lost.
	if _, err := q.ExecContext(ctx, `UPDATE flyo_feeds SET mark = mark WHERE id = $1`, feed); err != nil {
		return 0, err
	}
	const endDeadRuns = `UPDATE flyo_runs SET status = 'interrupted' WHERE feed_id = $1 AND status = 'running'`
	if _, err := q.ExecContext(ctx, endDeadRuns, feed); err != nil {
		return 0, err
	}
	if _, err := q.ExecContext(ctx, `DELETE FROM flyo_runs WHERE feed_id = $1 AND origin = $2 AND id <=
		(SELECT id FROM flyo_runs WHERE feed_id = $1 AND origin = $2 ORDER BY id DESC LIMIT 1 OFFSET $3)`, feed, origin, KeptRuns-1); err != nil {
		return 0, err
	}
	err = q.QueryRowContext(ctx, `INSERT INTO flyo_runs (feed_id, origin, started_at, status) VALUES ($1, $2, $3, 'running') RETURNING id`,
		feed, origin, Stamp(time.Now())).Scan(&id)
	return id, err
}

var errOvertaken = errors.New("the feed's lock was lost with its connection, and another import has started since; nothing was stored")

// holdRun keeps another run from starting until tx ends, and fails if one has. So a run that has lost its lock does no harm.
func holdRun(ctx context.Context, tx *sql.Tx, id int64) error {
	if _, err := tx.ExecContext(ctx, `UPDATE flyo_feeds SET mark = mark WHERE id = (SELECT feed_id FROM flyo_runs WHERE id = $1)`, id); err != nil {
		return err
	}
	var isRunning bool
	err := tx.QueryRowContext(ctx, `SELECT count(*) > 0 FROM flyo_runs WHERE id = $1 AND status = 'running'`, id).Scan(&isRunning)
	if err == nil && !isRunning {
		return errOvertaken
	}
	return err
}

// endRun leaves a run alone that has ended: a commit may have worked although its answer was lost.
func endRun(ctx context.Context, q Querier, id int64, report *importer.Report, cause error) error {
	var message, summary, whole sql.NullString
	status := "ok"
	switch {
	case errors.Is(cause, context.Canceled):
		status = "interrupted"
	case cause != nil:
		status, message = "failed", sql.NullString{String: Storable(cause.Error()), Valid: true}
	default:
		if !report.OK {
			status = "findings"
		}
		head, headErr := jsonx.Marshal(Summary{report.OK, &report.Source, &report.Rows, report.Diff})
		all, allErr := jsonx.Marshal(withFewerExamples(report))
		if err := errors.Join(headErr, allErr); err != nil {
			return err
		}
		summary, whole = sql.NullString{String: string(head), Valid: true}, sql.NullString{String: string(all), Valid: true}
	}
	_, err := q.ExecContext(ctx, `UPDATE flyo_runs SET finished_at = $1, status = $2, error = $3, summary = $4, report = $5
		WHERE id = $6 AND status = 'running'`, Stamp(time.Now()), status, message, summary, whole, id)
	return err
}

// Storable replaces what a text column of PostgreSQL refuses.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Runs returns the audit log, newest first.
func (f *Feed) Runs(ctx context.Context) ([]Run, error) { return f.runs(ctx, `ORDER BY id DESC`) }

// runs takes the end of its query.
func (f *Feed) runs(ctx context.Context, which string) ([]Run, error) {
	runs := []Run{}
	if f.q == nil {
		return runs, nil
	}
	err := Each(f.q.QueryContext(ctx, `SELECT id, origin, started_at, coalesce(finished_at, ''), status, coalesce(error, ''), summary
		FROM flyo_runs WHERE feed_id = $1 `+which, f.ID))(func(rows *sql.Rows) error {
		var run Run
		var summary []byte
		err := rows.Scan(&run.ID, &run.Origin, &run.StartedAt, &run.FinishedAt, &run.Status, &run.Error, &summary)
		if err == nil && summary != nil {
			err = json.Unmarshal(summary, &run.Summary)
		}
		runs = append(runs, run)
		return err
	})
	return runs, f.store.failed(err)
}

// Report returns the report of a run that [Feed.Runs] lists, or nil if it ended without one.
func (f *Feed) Report(ctx context.Context, run int64) (*importer.Report, error) {
	var data []byte
	var report *importer.Report
	// With the feed in the query, PostgreSQL may go through all of its runs.
	err := f.q.QueryRowContext(ctx, `SELECT CASE WHEN feed_id = $1 THEN report END FROM flyo_runs WHERE id = $2`, f.ID, run).Scan(&data)
	if err == nil && data != nil {
		report = &importer.Report{Assumes: []string{}} // format 1 has none
		err = json.Unmarshal(data, report)
	}
	return report, f.store.failed(err)
}
