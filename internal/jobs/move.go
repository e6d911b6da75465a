package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// This file takes jobs along when a store is copied, and when a feed is renamed or removed.

var errUnsorted = errors.New("its jobs are still in a table that it has shared with another store; " +
	"run flyo-import jobs run on it first, which sorts them, and copy it then")

// Carrier returns what copies the jobs that have work left, and counts them.
func (e *Engine) Carrier(ctx context.Context, count *int) (store.Carrier, error) {
	hasTables, err := Exist(ctx, e.store)
	if err == nil {
		err = e.checkNoneAreWaiting(ctx)
	}
	return func(ctx context.Context, from, to *sql.Tx) error {
		if isUnsorted, err := hasUnsortedJobs(ctx, e.store, from); err != nil || isUnsorted {
			return e.store.Named(cmp.Or(err, errUnsorted))
		}
		if !hasTables {
			return nil
		}
		params := river.NewJobListParams().States(withWorkLeft...)
		return e.each(ctx, from, withLanePrefix(params, e.prefix), func(job *rivertype.JobRow) error {
			if e.isOwnLane(job.Queue) {
				return nil // serve makes such a job anew
			}
			job.Queue = lanePrefix + strings.TrimPrefix(job.Queue, e.prefix)
			*count++
			return addCopied(ctx, to, job)
		})
	}, err
}

// checkNoneAreWaiting fails for a store that is itself a copy, and was killed before it had taken over its jobs.
func (e *Engine) checkNoneAreWaiting(ctx context.Context) error {
	areWaiting, err := hasCopied(ctx, e.store)
	if areWaiting {
		err = errors.New("it has not yet taken over the jobs that were copied into it; run flyo-import jobs run on it first")
	}
	return e.store.Named(err)
}

// takeOverCopiedJobs gives them new ids. One that was running has not used up that attempt.
func (e *Engine) takeOverCopiedJobs(ctx context.Context) error {
	for {
		jobs, err := someCopied(ctx, e.store.DB())
		if err != nil || len(jobs) == 0 {
			return err
		}
		err = e.store.Transact(ctx, func(tx *sql.Tx) error {
			for _, job := range jobs {
				if job.State == rivertype.JobStateRunning {
					job.Attempt--
				}
				if job.State != rivertype.JobStateDiscarded {
					job.State = rivertype.JobStateAvailable
				}
				if err := e.table.insertAsIs(ctx, tx, job); err != nil {
					return err
				}
			}
			return deleteCopied(ctx, tx, jobs[len(jobs)-1].ID)
		})
		if err != nil {
			return err
		}
	}
}

// MoveTo gives the feed's jobs to its new name. A nil queue has none.
func (q *Queue) MoveTo(ctx context.Context, tx *sql.Tx, name string) error {
	if q == nil {
		return nil
	}
	if err := q.checkIdle(ctx, tx); err != nil {
		return err
	}
	renamed := &Queue{engine: q.engine, feed: name}
	return q.engine.table.moveLanes(ctx, tx, q.sharedLane(), renamed.sharedLane(), name)
}

// Clear deletes the feed's jobs. A nil queue has none.
func (q *Queue) Clear(ctx context.Context, tx *sql.Tx) error {
	if q == nil {
		return nil
	}
	if err := q.checkIdle(ctx, tx); err != nil {
		return err
	}
	return deleteLanes(ctx, tx, q.sharedLane())
}

// checkIdle fails while a living worker has a job of the feed.
func (q *Queue) checkIdle(ctx context.Context, tx *sql.Tx) error {
	params := withLanePrefix(river.NewJobListParams().States(rivertype.JobStateRunning), q.sharedLane())
	return q.engine.each(ctx, tx, params, func(job *rivertype.JobRow) error {
		lock, err := q.engine.store.Lock(ctx, "worker "+job.AttemptedBy[len(job.AttemptedBy)-1], false)
		if err != nil {
			return fmt.Errorf("%w: job %d of the feed is running; try again when it has ended", err, job.ID)
		}
		lock.Release()
		return nil
	})
}
