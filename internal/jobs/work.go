package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/pause"
)

var unfinished = []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
	rivertype.JobStateRunning, rivertype.JobStateScheduled,
}

// A job that has failed for good can still be retried.
var withWorkLeft = append(slices.Clone(unfinished), rivertype.JobStateDiscarded)

// Serve works all jobs of the engine's feeds until ctx ends. It outlasts a store that is down.
// The attempts that are running then may finish, until shortly after process ends.
func (e *Engine) Serve(ctx, process context.Context) {
	d := newDispatcher(ctx, e, true)
	defer d.stop(process)
	for ctx.Err() == nil {
		if err := d.step(); err != nil {
			e.log.Error("cannot work the jobs; trying again", "error", e.store.Named(err))
			_ = pause.For(ctx, time.Second)
		}
		d.wait(ctx)
	}
}

// Drain works until nothing is pending, and returns the queue's jobs that failed meanwhile.
func (q *Queue) Drain(ctx context.Context) ([]Job, error) {
	start := time.Now().Truncate(time.Millisecond)
	if err := q.engine.drain(ctx); err != nil {
		return nil, q.engine.store.Named(err)
	}
	failed, err := q.list(ctx, river.NewJobListParams().States(rivertype.JobStateDiscarded))
	return slices.DeleteFunc(failed, func(j Job) bool { return j.finished.Before(start) }), err
}

func (e *Engine) drain(ctx context.Context) error {
	d := newDispatcher(ctx, e, false)
	ctx, cancel := context.WithCancel(ctx)
	defer d.stop(ctx)
	defer cancel()
	for ; ctx.Err() == nil; d.wait(ctx) {
		if err := d.step(); err != nil {
			return err
		}
		if len(d.running) > 0 {
			continue
		}
		left, err := e.client.JobList(ctx, river.NewJobListParams().Queues(d.laneNames()...).States(unfinished...).First(1))
		if err != nil || len(left.Jobs) == 0 {
			return err
		}
	}
	return ctx.Err()
}
