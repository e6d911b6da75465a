package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// BuiltIn starts the name of each job that is not one of the user's tasks.
const BuiltIn = "flyo:"

// A Refusal says why a job cannot be shown or changed.
type Refusal struct{ error }

// List returns the feed's jobs, oldest first, but for wake-ups that found nothing to do.
func (q *Queue) List(ctx context.Context) ([]Job, error) {
	jobs, err := q.list(ctx, river.NewJobListParams())
	return slices.DeleteFunc(jobs, func(j Job) bool {
		return j.args.isWakeUp() && j.State == Succeeded && j.Attempts[len(j.Attempts)-1].Message == ""
	}), err
}

func (q *Queue) list(ctx context.Context, params *river.JobListParams) ([]Job, error) {
	jobs := []Job{}
	err := q.engine.each(ctx, nil, withLanePrefix(params, q.sharedLane()), func(row *rivertype.JobRow) error {
		jobs = append(jobs, describe(row))
		return nil
	})
	return jobs, q.engine.store.Named(err)
}

// each visits a list of any length. tx may be nil.
func (e *Engine) each(ctx context.Context, tx *sql.Tx, params *river.JobListParams, visit func(*rivertype.JobRow) error) error {
	const page = 5000
	list := e.client.JobList
	if tx != nil {
		list = func(ctx context.Context, params *river.JobListParams) (*river.JobListResult, error) {
			return e.client.JobListTx(ctx, tx, params)
		}
	}
	for params = params.First(page); ; {
		result, err := list(ctx, params)
		if err != nil {
			return err
		}
		for _, row := range result.Jobs {
			if err := visit(row); err != nil {
				return err
			}
		}
		if len(result.Jobs) < page {
			return nil
		}
		params = params.After(result.LastCursor)
	}
}

// Open returns the references of the jobs of that name that have neither succeeded nor been skipped.
func (q *Queue) Open(ctx context.Context, name string) (refs map[int64]bool, err error) {
	jobs, err := q.list(ctx, river.NewJobListParams().States(withWorkLeft...))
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
	ofAnotherFeed := err == nil && !strings.HasPrefix(row.Queue, q.sharedLane())
	if ofAnotherFeed || errors.Is(err, rivertype.ErrNotFound) {
		return Job{}, Refusal{errors.New("this feed has no such job; flyo-import jobs list shows its jobs")}
	}
	if err != nil {
		return Job{}, q.engine.store.Named(err)
	}
	return describe(row), nil
}

// Retry gives a job a fresh set of attempts, the first of them now.
func (q *Queue) Retry(ctx context.Context, id int64) error {
	return q.change(ctx, id, []string{Pending, Failed, Skipped, Succeeded}, func(tx *sql.Tx, job Job) error {
		attempts := cmp.Or(job.args.Attempts, wakeUpAttempts)
		if err := setAttemptsLeft(ctx, tx, id, attempts); err != nil {
			return err
		}
		_, err := q.engine.client.JobRetryTx(ctx, tx, id)
		return err
	})
}

// Skip ends a job without doing it. Neither of its paths is taken.
func (q *Queue) Skip(ctx context.Context, id int64) error {
	return q.change(ctx, id, []string{Pending, Failed}, func(tx *sql.Tx, job Job) error {
		if job.args.isWakeUp() {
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

// Advance ends a task as if it had succeeded, without running it. So the task that follows its success starts.
func (q *Queue) Advance(ctx context.Context, id int64) error {
	return q.change(ctx, id, []string{Pending, Failed}, func(tx *sql.Tx, job Job) error {
		_, isKnown := q.handlers[job.Task]
		switch {
		case strings.HasPrefix(job.Task, BuiltIn):
			return Refusal{errors.New("it is built in, and has no success path; retry or skip it")}
		case !isKnown:
			return Refusal{errors.New("the config no longer has this task")}
		}
		if err := q.engine.table.start(ctx, tx, id); err != nil {
			return err
		}
		row, err := q.engine.client.JobGetTx(ctx, tx, id)
		if err != nil {
			return err
		}
		o := q.succeeded(row)
		o.notes = notes{Message: "advanced by hand, without running"}
		if err := q.startWhatFollows(ctx, tx, o); err != nil {
			return err
		}
		return q.engine.table.end(ctx, tx, o)
	})
}

func (q *Queue) change(ctx context.Context, id int64, from []string, change func(*sql.Tx, Job) error) error {
	err := q.engine.store.Transact(ctx, func(tx *sql.Tx) error {
		if err := holdJob(ctx, tx, id); err != nil {
			return err
		}
		job, err := q.own(q.engine.client.JobGetTx(ctx, tx, id))
		if err != nil {
			return err
		}
		if !slices.Contains(from, job.State) {
			return Refusal{fmt.Errorf("its state is %s", job.State)}
		}
		return change(tx, job)
	})
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal // it is not the store's
	}
	return err
}
