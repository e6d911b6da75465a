package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

const crashed = "the worker stopped during this attempt"

// River gives up on storing a job's result after some tries. This is well past them.
const lostAfter = 2 * time.Minute

// A rescuer puts back the jobs of workers that have died. River's own can only
// go by time, so it would wait for longer than the slowest job may take. Here
// each worker holds a lock, which the system frees the moment that it dies.
type rescuer struct {
	*worker
	id    string
	lanes []string
	lock  *store.Lock
	idle  map[int64]time.Time // our own running jobs that nothing works, and since when
}

func startRescuer(ctx context.Context, w *worker, id string, lanes []string) (stop func(), err error) {
	r := &rescuer{worker: w, id: id, lanes: lanes}
	if r.lock, err = w.engine.store.Lock(ctx, "worker "+id, false); err != nil {
		return nil, err
	}
	// The lock must outlast the jobs, which go on for a while after ctx ends.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for tick := time.Tick(time.Second); ctx.Err() == nil; {
			if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
				w.engine.log.Warn("cannot look for abandoned jobs", "error", err)
			}
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
		r.lock.Release()
	}()
	return func() { cancel(); <-done }, nil
}

func (r *rescuer) sweep(ctx context.Context) error {
	if !r.lock.Held(ctx) {
		lock, err := r.engine.store.Lock(ctx, "worker "+r.id, false)
		if err != nil {
			return err
		}
		r.lock.Release()
		r.lock = lock
	}
	params := river.NewJobListParams().Queues(r.lanes...).States(rivertype.JobStateRunning).First(10_000)
	running, err := r.engine.client.JobList(ctx, params)
	if err != nil {
		return err
	}
	byWorker := map[string][]*rivertype.JobRow{}
	idle := map[int64]time.Time{}
	for _, job := range running.Jobs {
		id := job.AttemptedBy[len(job.AttemptedBy)-1]
		if id != r.id {
			byWorker[id] = append(byWorker[id], job)
			continue
		}
		_, worked := r.running.Load(job.ID)
		since := r.idle[job.ID]
		if worked || since.IsZero() {
			since = time.Now()
		}
		idle[job.ID] = since
		if time.Since(since) > lostAfter {
			err = errors.Join(err, r.rescue(ctx, job))
		}
	}
	r.idle = idle
	for id, jobs := range byWorker {
		err = errors.Join(err, r.rescueIfDead(ctx, id, jobs))
	}
	return err
}

func (r *rescuer) rescueIfDead(ctx context.Context, id string, jobs []*rivertype.JobRow) error {
	lock, err := r.engine.store.Lock(ctx, "worker "+id, false)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()
	for _, seen := range jobs {
		// Its worker may have finished it before leaving, or another rescuer was first.
		job, err := r.engine.client.JobGet(ctx, seen.ID)
		if err == nil && job.State == rivertype.JobStateRunning && job.AttemptedAt.Equal(*seen.AttemptedAt) {
			err = r.rescue(ctx, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rescue counts the attempt as failed.
func (r *rescuer) rescue(ctx context.Context, job *rivertype.JobRow) error {
	a := argsOf(job)
	if isLastAttempt(job) {
		if err := r.engine.queues[a.Feed].giveUp(ctx, job, a, crashed); err != nil {
			return err
		}
	}
	r.engine.log.Warn(crashed, "feed", a.Feed, "task", a.Name, "job", job.ID)
	return failAttempt(ctx, r.engine.driver, job)
}
