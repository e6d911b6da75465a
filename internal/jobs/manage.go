package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// The states of a job.
const (
	Pending   = "pending"
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
	Skipped   = "skipped"
)

var states = map[rivertype.JobState]string{
	rivertype.JobStateRunning: Running, rivertype.JobStateCompleted: Succeeded, rivertype.JobStateDiscarded: Failed, rivertype.JobStateCancelled: Skipped,
}

// A Job is one as users see it.
type Job struct {
	ID        int64   `json:"id"`
	Task      string  `json:"task"`
	State     string  `json:"state"`
	Run       int64   `json:"run,omitempty"`
	CreatedAt string  `json:"created_at"`
	NextAt    string  `json:"next_at,omitempty"` // if pending
	Attempts  []Entry `json:"attempts"`

	args     args
	finished time.Time
}

// An Entry is one attempt in a job's history.
type Entry struct {
	Number  int     `json:"number"`
	At      string  `json:"at"`
	Error   *string `json:"error"` // nil for the one that succeeded
	Message string  `json:"message,omitempty"`
}

// A Refusal says why a job cannot be shown or changed.
type Refusal struct{ error }

func argsOf(job *rivertype.JobRow) (a args) {
	_ = json.Unmarshal(job.EncodedArgs, &a) // we wrote it
	return a
}

func describe(row *rivertype.JobRow) Job {
	a, kept := argsOf(row), notesOf(row)
	job := Job{
		ID: row.ID, Task: a.Name, State: cmp.Or(states[row.State], Pending), Run: a.Run, CreatedAt: store.Stamp(row.CreatedAt), Attempts: []Entry{},
		args: a, finished: *cmp.Or(row.FinalizedAt, &time.Time{}),
	}
	for _, failure := range row.Errors {
		job.Attempts = append(job.Attempts, Entry{Number: failure.Attempt, At: store.Stamp(failure.At), Error: &failure.Error})
	}
	switch job.State {
	case Succeeded:
		job.Attempts = append(job.Attempts, Entry{Number: row.Attempt, At: store.Stamp(*row.AttemptedAt), Message: kept.Message})
	case Pending:
		if job.NextAt = store.Stamp(row.ScheduledAt); kept.Error != "" {
			job.Attempts = append(job.Attempts, Entry{Number: row.Attempt + 1, At: store.Stamp(*row.AttemptedAt), Error: &kept.Error})
		}
	}
	return job
}

// List returns the feed's jobs, oldest first, but for wake-ups that found nothing to do.
func (q *Queue) List(ctx context.Context) ([]Job, error) {
	jobs, err := q.list(ctx, river.NewJobListParams())
	return slices.DeleteFunc(jobs, func(j Job) bool {
		return j.args.Attempts == 0 && j.State == Succeeded && j.Attempts[len(j.Attempts)-1].Message == ""
	}), err
}

func (q *Queue) list(ctx context.Context, params *river.JobListParams) ([]Job, error) {
	const page = 5000
	jobs := []Job{}
	for params = params.Where("queue LIKE @lanes", river.NamedArgs{"lanes": q.lane("") + "%"}).First(page); ; {
		result, err := q.engine.client.JobList(ctx, params)
		if err != nil {
			return nil, err
		}
		for _, row := range result.Jobs {
			jobs = append(jobs, describe(row))
		}
		if len(result.Jobs) < page {
			return jobs, nil
		}
		params = params.After(result.LastCursor)
	}
}

// Open returns the references of the jobs of that name that have neither succeeded nor been skipped.
func (q *Queue) Open(ctx context.Context, name string) (refs map[int64]bool, err error) {
	jobs, err := q.list(ctx, river.NewJobListParams().States(append(slices.Clone(unfinished), rivertype.JobStateDiscarded)...))
	refs = map[int64]bool{}
	for _, job := range jobs {
		refs[job.args.Ref] = refs[job.args.Ref] || job.Task == name
	}
	return refs, err
}

// Get returns one job of the feed.
func (q *Queue) Get(ctx context.Context, id int64) (Job, error) {
	return q.own(q.engine.client.JobGet(ctx, id))
}

func (q *Queue) own(row *rivertype.JobRow, err error) (Job, error) {
	if errors.Is(err, rivertype.ErrNotFound) || err == nil && argsOf(row).Feed != q.feed {
		return Job{}, Refusal{errors.New("this feed has no such job; flyo-import jobs list shows its jobs")}
	} else if err != nil {
		return Job{}, err
	}
	return describe(row), nil
}

// Retry gives a job a fresh set of attempts, the first of them now.
func (q *Queue) Retry(ctx context.Context, id int64) error {
	return q.change(ctx, id, []string{Pending, Failed, Skipped, Succeeded}, func(tx *sql.Tx, job Job) error {
		_, err := tx.ExecContext(ctx, `UPDATE river_job SET max_attempts = attempt + $1 WHERE id = $2`, cmp.Or(job.args.Attempts, wakeUpAttempts), id)
		if err == nil {
			_, err = q.engine.client.JobRetryTx(ctx, tx, id)
		}
		return err
	})
}

// Skip ends a job without doing it. Neither of its paths is taken.
func (q *Queue) Skip(ctx context.Context, id int64) error {
	return q.change(ctx, id, []string{Pending, Failed}, func(tx *sql.Tx, job Job) error {
		if job.args.Attempts == 0 {
			return Refusal{errors.New("it works a whole line of messages, which would only stall")}
		}
		// River cancels only a job that has not ended.
		if _, err := q.engine.client.JobRetryTx(ctx, tx, id); err != nil {
			return err
		}
		if _, err := q.engine.client.JobCancelTx(ctx, tx, id); err != nil || job.args.Wakes == "" {
			return err
		}
		return q.Wake(ctx, tx, job.args.Wakes)
	})
}

func (q *Queue) change(ctx context.Context, id int64, from []string, change func(*sql.Tx, Job) error) error {
	err := q.engine.store.Transact(ctx, func(tx *sql.Tx) error {
		// The write keeps a worker from taking the job meanwhile.
		if _, err := tx.ExecContext(ctx, `UPDATE river_job SET priority = priority WHERE id = $1`, id); err != nil {
			return err
		}
		job, err := q.own(q.engine.client.JobGetTx(ctx, tx, id))
		if err != nil {
			return err
		} else if !slices.Contains(from, job.State) {
			return Refusal{fmt.Errorf("its state is %s", job.State)}
		}
		return change(tx, job)
	})
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal // it is not the store's
	}
	return err
}

// RunsInUse is SQL for the runs that some job is about. What is kept for any other may go.
const RunsInUse = `SELECT CAST(args->>'run' AS bigint) FROM river_job WHERE args->>'run' IS NOT NULL`
