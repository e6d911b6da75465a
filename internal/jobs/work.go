package jobs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"
)

const (
	workersPerFeed = 16
	stopGrace      = 5 * time.Second // then a running job is cancelled, and keeps its attempt
	keepFinished   = 7 * 24 * time.Hour
)

var unfinished = []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
}

// Serve works all jobs of the engine's feeds until ctx ends. It outlasts a store that is down.
func (e *Engine) Serve(ctx context.Context) {
	for {
		err := e.work(ctx, true, func([]string) error { <-ctx.Done(); return nil })
		if ctx.Err() != nil {
			return
		}
		e.log.Error("cannot start the workers; trying again", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
}

// Drain works until nothing is pending, and returns the queue's jobs that failed meanwhile.
func (q *Queue) Drain(ctx context.Context) ([]Job, error) {
	e := q.engine
	start := time.Now().Truncate(time.Millisecond)
	err := e.work(ctx, false, func(lanes []string) error {
		for {
			left, err := e.client.JobList(ctx, river.NewJobListParams().Queues(lanes...).States(unfinished...).First(1))
			if err != nil || len(left.Jobs) == 0 {
				return err
			}
			time.Sleep(25 * time.Millisecond)
		}
	})
	if err != nil {
		return nil, err
	}
	failed, err := q.list(ctx, river.NewJobListParams().States(rivertype.JobStateDiscarded))
	return slices.DeleteFunc(failed, func(j Job) bool { return j.finished.Before(start) }), err
}

// work runs the workers until wait returns.
func (e *Engine) work(ctx context.Context, serving bool, wait func(lanes []string) error) error {
	w := &worker{engine: e}
	config := &river.Config{
		ID: rand.Text(), Logger: e.riverLog(), Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{},
		FetchCooldown: 5 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond, SoftStopTimeout: stopGrace,
		JobTimeout:                  -1, // each kind of work has its own limits, and the rescuer goes by locks
		CompletedJobRetentionPeriod: keepFinished, CancelledJobRetentionPeriod: keepFinished, DiscardedJobRetentionPeriod: -1,
		ReindexerSchedule: river.NeverSchedule(),
	}
	river.AddWorker(config.Workers, w)
	lanes, err := e.openLanes(ctx, serving, config.Queues)
	if err != nil {
		return err
	}
	driver := e.driver
	if url := e.store.PostgresURL(); url != "" {
		listeners, err := pgxpool.New(ctx, url)
		if err != nil {
			return err
		}
		defer listeners.Close()
		driver = riverdatabasesql.NewWithPgxListener(e.pool, listeners)
	}
	client, err := river.NewClient(driver, config)
	if err != nil {
		return err
	}
	stopRescuer, err := startRescuer(ctx, w, config.ID, lanes)
	if err != nil {
		return err
	}
	defer stopRescuer()
	if err := client.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return errors.Join(wait(lanes), client.Stop(context.WithoutCancel(ctx)))
}

// openLanes chooses the lanes to work, and enqueues every wake-up among them.
func (e *Engine) openLanes(ctx context.Context, serving bool, queues map[string]river.QueueConfig) ([]string, error) {
	err := e.store.Transact(ctx, func(tx *sql.Tx) (err error) {
		for _, q := range e.queues {
			queues[q.lane("")] = river.QueueConfig{MaxWorkers: workersPerFeed}
			for name, h := range q.handlers {
				if q.laneOf(name) == q.lane("") || h.ServeOnly && !serving {
					continue
				}
				queues[q.lane(name)] = river.QueueConfig{MaxWorkers: 1}
				if h.Attempts == 0 && err == nil {
					err = q.Wake(ctx, tx, name)
				}
			}
		}
		return err
	})
	return slices.Collect(maps.Keys(queues)), err
}
