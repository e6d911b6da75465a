package jobs

// This file and river_old_table.go hold all that goes below River's client: SQL on its table, and calls
// of its driver. River promises to keep neither, so river_table_test.go checks each use.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

type riverTable struct {
	store  *store.Store
	driver riverdriver.Driver[*sql.Tx] // other files only hand it to River
}

// Another application may keep its jobs in the same table.
const isOurs = `kind = 'flyo' AND queue LIKE '` + lanePrefix + `%'`

// RunsInUse is SQL for the runs that some job is about. What is kept for any other may go.
// It gives no NULL, so it may stand behind NOT IN.
const RunsInUse = `SELECT CAST(args->>'run' AS bigint) FROM river_job WHERE ` + isOurs + ` AND args->>'run' IS NOT NULL`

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
	prefix, err := currentPrefix(ctx, s)
	if err != nil {
		return nil, err
	}
	const query = `SELECT args->>'feed', count(*) FILTER (WHERE state <> 'discarded'), count(*) FILTER (WHERE state = 'discarded')
		FROM river_job WHERE kind = 'flyo' AND queue LIKE $1
		AND state IN ('available', 'pending', 'retryable', 'running', 'scheduled', 'discarded') GROUP BY 1`
	err = store.Each(s.DB().QueryContext(ctx, query, prefix+"%"))(func(rows *sql.Rows) error {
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
	return params.Where("kind = 'flyo' AND queue LIKE @lanes", river.NamedArgs{"lanes": prefix + "%"})
}

// hasAvailableJob reports whether a job of the lane waits for nothing but a free worker.
func hasAvailableJob(ctx context.Context, tx *sql.Tx, lane string) (bool, error) {
	const query = `SELECT count(*) > 0 FROM river_job WHERE queue = $1 AND state = 'available'`
	var found bool
	err := tx.QueryRowContext(ctx, query, lane).Scan(&found)
	return found, err
}

// holdJob keeps workers from taking a job until tx ends. The write changes nothing, and only locks the row.
func holdJob(ctx context.Context, tx *sql.Tx, id int64) error {
	_, err := tx.ExecContext(ctx, `UPDATE river_job SET priority = priority WHERE id = $1`, id)
	return err
}

// holdWaitingJobs does as holdJob for the new and the postponed jobs of a lane, and reports whether there are any.
func holdWaitingJobs(ctx context.Context, tx *sql.Tx, lane string) (bool, error) {
	const statement = `UPDATE river_job SET priority = priority WHERE queue = $1 AND state = 'available'`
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

// holdAttempt does as holdJob if that attempt of the job is still running, and reports whether it is.
func holdAttempt(ctx context.Context, tx *sql.Tx, job *rivertype.JobRow) (bool, error) {
	const statement = `UPDATE river_job SET attempt = attempt WHERE id = $1 AND attempt = $2 AND state = 'running'`
	result, err := tx.ExecContext(ctx, statement, job.ID, job.Attempt)
	if err != nil {
		return false, err
	}
	held, err := result.RowsAffected()
	return held > 0, err
}

// timeValue spells a time as River does in that database.
func (t riverTable) timeValue(at time.Time) driver.Value {
	if t.store.IsPostgres() {
		return at
	}
	return at.UTC().Round(time.Millisecond).Format("2006-01-02 15:04:05.000")
}

// dueLanes returns the lanes that have a job to start. It goes from lane to lane in the index, however long each is.
func (t riverTable) dueLanes(ctx context.Context) (lanes []string, err error) {
	const query = `WITH RECURSIVE lanes (name) AS (
			SELECT min(queue) FROM river_job WHERE state = 'available'
			UNION ALL
			SELECT (SELECT min(queue) FROM river_job WHERE state = 'available' AND queue > name) FROM lanes WHERE name IS NOT NULL
		)
		SELECT name FROM lanes WHERE (SELECT min(scheduled_at) FROM river_job WHERE state = 'available' AND queue = name AND priority = 1) <= $1`
	return store.Column[string](t.store.DB().QueryContext(ctx, query, t.timeValue(time.Now())))
}

// take starts an attempt of so many jobs that are due, in the name of a worker.
func (t riverTable) take(ctx context.Context, tx *sql.Tx, lane, worker string, limit int) ([]*rivertype.JobRow, error) {
	params := &riverdriver.JobGetAvailableParams{
		Queue: lane, ClientID: worker, MaxToLock: limit, MaxAttemptedBy: 10, Now: new(time.Now().UTC()),
	}
	taken, err := t.driver.UnwrapExecutor(tx).JobGetAvailable(ctx, params)
	if err != nil {
		return nil, err
	}
	return taken.Jobs, nil
}

// end stores the outcomes of attempts that are running.
func (t riverTable) end(ctx context.Context, tx *sql.Tx, outcomes ...outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	now := time.Now().UTC()
	params := &riverdriver.JobSetStateIfRunningManyParams{}
	for _, o := range outcomes {
		attempt, finalizedAt, scheduledAt := o.job.Attempt, &now, (*time.Time)(nil)
		if !o.counts {
			attempt--
		}
		if o.state == rivertype.JobStateAvailable {
			finalizedAt, scheduledAt = nil, new(o.dueAt.UTC())
		}
		var failure []byte
		if o.failure != "" {
			failure, _ = json.Marshal(rivertype.AttemptError{At: now, Attempt: attempt, Error: o.failure}) // it has only text and numbers
		}
		notes, _ := json.Marshal(o.notes)
		params.ID = append(params.ID, o.job.ID)
		params.State = append(params.State, o.state)
		params.Attempt = append(params.Attempt, &attempt)
		params.FinalizedAt = append(params.FinalizedAt, finalizedAt)
		params.ScheduledAt = append(params.ScheduledAt, scheduledAt)
		params.ErrData = append(params.ErrData, failure)
		params.MetadataDoMerge = append(params.MetadataDoMerge, true)
		params.MetadataUpdates = append(params.MetadataUpdates, notes)
	}
	_, err := t.driver.UnwrapExecutor(tx).JobSetStateIfRunningMany(ctx, params)
	return err
}

// start begins an attempt of one job, whatever its state, for [riverTable.end] to end at once.
func (t riverTable) start(ctx context.Context, tx *sql.Tx, id int64) error {
	const statement = `UPDATE river_job SET state = 'running', finalized_at = NULL, attempted_at = $1, attempt = attempt + 1 WHERE id = $2`
	_, err := tx.ExecContext(ctx, statement, t.timeValue(time.Now()), id)
	return err
}

// deleteFinished deletes our jobs that have succeeded or were skipped before a time.
func (t riverTable) deleteFinished(ctx context.Context, before time.Time) error {
	const statement = `DELETE FROM river_job WHERE state IN ('completed', 'cancelled') AND finalized_at < $1 AND ` + isOurs
	if err := t.store.Exec(ctx, statement, t.timeValue(before)); err != nil || t.store.IsPostgres() {
		return err
	}
	// In SQLite, River tells its workers of each new job through a table. Nothing reads that.
	return t.store.Exec(ctx, `DELETE FROM river_notification`)
}

// insertAsIs adds a job with its state and its history.
func (t riverTable) insertAsIs(ctx context.Context, tx *sql.Tx, job *rivertype.JobRow) error {
	params := &riverdriver.JobInsertFullParams{
		Attempt: job.Attempt, AttemptedAt: job.AttemptedAt, AttemptedBy: job.AttemptedBy, CreatedAt: &job.CreatedAt,
		EncodedArgs: job.EncodedArgs, FinalizedAt: job.FinalizedAt, Kind: job.Kind, MaxAttempts: job.MaxAttempts, Metadata: job.Metadata,
		Priority: job.Priority, Queue: job.Queue, ScheduledAt: &job.ScheduledAt, State: job.State,
	}
	for _, failure := range job.Errors {
		encoded, _ := json.Marshal(failure) // it has only text and numbers
		params.Errors = append(params.Errors, encoded)
	}
	_, err := t.driver.UnwrapExecutor(tx).JobInsertFull(ctx, params)
	return err
}

// moveLanes takes how the names of a feed's lanes start, before and after it gets a new name.
func (t riverTable) moveLanes(ctx context.Context, tx *sql.Tx, from, to, feed string) error {
	renamed := `jsonb_set(args, '$.feed', $3)`
	if t.store.IsPostgres() {
		renamed = `args || jsonb_build_object('feed', $3::text)`
	}
	_, err := tx.ExecContext(ctx, `UPDATE river_job SET queue = replace(queue, $1, $2), args = `+renamed+`
		WHERE kind = 'flyo' AND queue LIKE $1 || '%'`, from, to, feed)
	return err
}

func deleteLanes(ctx context.Context, tx *sql.Tx, prefix string) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM river_job WHERE kind = 'flyo' AND queue LIKE $1`, prefix+"%")
	return err
}
