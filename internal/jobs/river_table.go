package jobs

// This file holds all that goes below River's client: SQL on its table, and calls
// of its driver. River promises to keep neither, so river_table_test.go checks each use.

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// A riverDriver is River's access to either database. Other files only hand it to River.
type riverDriver = riverdriver.Driver[*sql.Tx]

// RunsInUse is SQL for the runs that some job is about. What is kept for any other may go.
// It gives no NULL, so it may stand behind NOT IN.
const RunsInUse = `SELECT CAST(args->>'run' AS bigint) FROM river_job WHERE args->>'run' IS NOT NULL`

// Exist reports whether the store has River's tables.
func Exist(ctx context.Context, s *store.Store) (bool, error) {
	return s.HasTable(ctx, "river_job")
}

// A Tally counts the jobs of one feed.
type Tally struct{ Pending, Failed int }

// Tallies returns one for each feed of the store that has such jobs. Running ones count as pending.
func Tallies(ctx context.Context, s *store.Store) (map[string]Tally, error) {
	tallies := map[string]Tally{}
	if exist, err := Exist(ctx, s); err != nil || !exist {
		return tallies, err
	}
	const query = `SELECT args->>'feed', count(*) FILTER (WHERE state <> 'discarded'), count(*) FILTER (WHERE state = 'discarded')
		FROM river_job WHERE kind = 'flyo' AND state IN ('available', 'pending', 'retryable', 'running', 'scheduled', 'discarded') GROUP BY 1`
	err := store.Each(s.DB().QueryContext(ctx, query))(func(rows *sql.Rows) error {
		var feed string
		var tally Tally
		err := rows.Scan(&feed, &tally.Pending, &tally.Failed)
		tallies[feed] = tally
		return err
	})
	return tallies, err
}

// withLanePrefix narrows a list to the lanes whose names start with prefix.
func withLanePrefix(params *river.JobListParams, prefix string) *river.JobListParams {
	return params.Where("queue LIKE @lanes", river.NamedArgs{"lanes": prefix + "%"})
}

// hasAvailableJob reports whether a job of the lane waits for nothing but a free worker.
func hasAvailableJob(ctx context.Context, s *store.Store, lane string) (bool, error) {
	const query = `SELECT count(*) > 0 FROM river_job WHERE queue = $1 AND state = 'available'`
	var found bool
	err := s.DB().QueryRowContext(ctx, query, lane).Scan(&found)
	return found, err
}

// holdJob keeps workers from taking a job until tx ends. The write changes nothing, and only locks the row.
func holdJob(ctx context.Context, tx *sql.Tx, id int64) error {
	_, err := tx.ExecContext(ctx, `UPDATE river_job SET priority = priority WHERE id = $1`, id)
	return err
}

// holdWaitingJobs does as holdJob for the new and the snoozed jobs of a lane, and reports whether there are any.
func holdWaitingJobs(ctx context.Context, tx *sql.Tx, lane string) (bool, error) {
	const statement = `UPDATE river_job SET priority = priority WHERE queue = $1 AND state IN ('available', 'scheduled')`
	result, err := tx.ExecContext(ctx, statement, lane)
	if err != nil {
		return false, err
	}
	held, err := result.RowsAffected()
	return held > 0, err
}

// setAttemptsLeft lets a job have that many attempts after those it has had. River's own retry adds only one.
func setAttemptsLeft(ctx context.Context, tx *sql.Tx, id int64, attempts int) error {
	_, err := tx.ExecContext(ctx, `UPDATE river_job SET max_attempts = attempt + $1 WHERE id = $2`, attempts, id)
	return err
}

// failAttempt ends a running attempt in place of its worker. The job is due again at once, or is
// discarded if that was its last attempt. A job that has ended or started again since it was read is left alone.
func failAttempt(ctx context.Context, driver riverDriver, job *rivertype.JobRow) error {
	now := time.Now().UTC()
	entry, err := json.Marshal(rivertype.AttemptError{At: now, Attempt: job.Attempt, Error: crashed})
	if err != nil {
		return err
	}
	state := rivertype.JobStateAvailable
	var finalizedAt *time.Time
	if isLastAttempt(job) {
		state = rivertype.JobStateDiscarded
		finalizedAt = &now
	}
	_, err = driver.GetExecutor().JobRescueMany(ctx, &riverdriver.JobRescueManyParams{
		ID:           []int64{job.ID},
		Error:        [][]byte{entry},
		State:        []string{string(state)},
		FinalizedAt:  []*time.Time{finalizedAt},
		ScheduledAt:  []time.Time{now},
		StuckHorizon: job.AttemptedAt.Add(time.Millisecond), // only an attempt that started before this is ended
	})
	return err
}
