package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// An oldTable is River's table as format 1 has left it. Only on PostgreSQL can it be shared, or in another schema.
type oldTable struct {
	tx     *sql.Tx
	schema string
}

const (
	isOld = `kind = 'flyo' AND queue NOT LIKE '` + lanePrefix + `%'`
	// No process works the lanes whose names start like this.
	setAside = "unclear-"
	// A job that waits for its time had a state of its own, from which River's leader moved it on.
	waitingAsAvailable = `CASE WHEN state IN ('retryable', 'scheduled') THEN 'available' ELSE state END`
)

func (t oldTable) name() string { return pgx.Identifier{t.schema, "river_job"}.Sanitize() }

// sharers returns nothing if all of the table's jobs are this store's. It waits for another store that is taking its share.
func (t oldTable) sharers(ctx context.Context, s *store.Store) (store.Sharers, error) {
	if !s.IsPostgres() {
		return nil, nil
	}
	var exists bool
	const query = `SELECT to_regclass($1) IS NOT NULL FROM pg_advisory_xact_lock(hashtextextended('flyo-import old jobs', 0))`
	if err := t.tx.QueryRowContext(ctx, query, t.name()).Scan(&exists); err != nil || !exists {
		return nil, err
	}
	sharers, err := s.FindSharers(ctx, t.tx, t.schema, "river_job")
	if err != nil || !sharers.IsOnlyThisIn(t.schema) {
		return sharers, err
	}
	var wasShared bool
	err = t.tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM river_job WHERE queue LIKE '`+setAside+`%')`).Scan(&wasShared)
	if wasShared {
		return sharers, err
	}
	return nil, err
}

// takeAll is for the store's own table, if no other store has a share in it.
func (t oldTable) takeAll(ctx context.Context) error {
	_, err := t.tx.ExecContext(ctx, `UPDATE river_job SET queue = '`+lanePrefix+`' || queue, state = `+waitingAsAvailable+` WHERE `+isOld)
	return err
}

func (t oldTable) list(ctx context.Context) (jobs []oldJob, err error) {
	query := `SELECT id, state, created_at, queue, args FROM ` + t.name() + ` WHERE ` + isOld + ` ORDER BY id FOR UPDATE`
	err = store.Each(t.tx.QueryContext(ctx, query))(func(rows *sql.Rows) error {
		var job oldJob
		var lane string
		var encoded []byte
		if err := rows.Scan(&job.id, &job.state, &job.createdAt, &lane, &encoded); err != nil {
			return err
		}
		job.isSetAside = strings.HasPrefix(lane, setAside)
		err := json.Unmarshal(encoded, &job.args)
		jobs = append(jobs, job)
		return err
	})
	return jobs, err
}

// copy gives the job a new id in the store's own table. It takes SQL for three of its columns.
func (t oldTable) copy(ctx context.Context, state, finalizedAt, failures string, values ...any) error {
	const same = `args, attempt, attempted_at, attempted_by, created_at, kind, max_attempts, metadata, scheduled_at`
	_, err := t.tx.ExecContext(ctx, `INSERT INTO river_job (`+same+`, queue, state, finalized_at, errors)
		SELECT `+same+`, '`+lanePrefix+`' || replace(queue, '`+setAside+`', ''), (`+state+`)::text::river_job_state, `+finalizedAt+`, `+failures+`
		FROM `+t.name()+` WHERE id = $1`, values...)
	return err
}

func (t oldTable) move(ctx context.Context, id int64) error {
	if err := t.copy(ctx, waitingAsAvailable, `finalized_at`, `errors`, id); err != nil {
		return err
	}
	_, err := t.tx.ExecContext(ctx, `DELETE FROM `+t.name()+` WHERE id = $1`, id)
	return err
}

// copyAsFailed sets the job itself aside, for the other store to do the same.
func (t oldTable) copyAsFailed(ctx context.Context, id int64, reason string) error {
	failure, err := json.Marshal(rivertype.AttemptError{At: time.Now().UTC(), Error: reason})
	if err != nil {
		return err
	}
	if err := t.copy(ctx, `'discarded'`, `now()`, `array_append(errors, $2::jsonb)`, id, string(failure)); err != nil {
		return err
	}
	_, err = t.tx.ExecContext(ctx, `UPDATE `+t.name()+` SET queue = '`+setAside+`' || replace(queue, '`+setAside+`', '') WHERE id = $1`, id)
	return err
}

func hasUnsortedJobs(ctx context.Context, s *store.Store, tx *sql.Tx) (bool, error) {
	return s.HasUnsortedJobs(ctx, tx, "river_job")
}
