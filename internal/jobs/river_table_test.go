package jobs

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/store"
	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// These tests write no SQL on River's table. River's own client and workers bring each job
// into its state and read it back, so that they fail when River comes to store or treat it otherwise.

func TestMain(m *testing.M) { os.Exit(RunTests(m)) }

// The rig has one worker for workedLane, and none for any other.
const workedLane = "worked"

// A rig is River on an empty store. Each attempt runs until the test gives its result.
type rig struct {
	*Engine
	t       *testing.T
	started chan *rivertype.JobRow
	results chan error
}

type rigWorker struct {
	river.WorkerDefaults[args]
	*rig
}

func (rigWorker) NextRetry(*river.Job[args]) time.Time { return time.Now().Add(50 * time.Millisecond) }

func (w rigWorker) Work(ctx context.Context, job *river.Job[args]) error {
	w.started <- job.JobRow
	select {
	case result := <-w.results:
		return result
	case <-ctx.Done():
		return ctx.Err()
	}
}

func openEngine(t *testing.T, location string) *Engine {
	t.Helper()
	s, err := store.Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	engine, err := New(t.Context(), s, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(engine.Close)
	return engine
}

func eachRig(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Helper()
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		r := &rig{Engine: openEngine(t, location), t: t, started: make(chan *rivertype.JobRow, 100), results: make(chan error)}
		require.NoError(t, r.Migrate(t.Context()))
		test(t, r)
	})
}

// startWorker stands for one process.
func (r *rig) startWorker() {
	r.t.Helper()
	config := &river.Config{
		Logger:            r.log,
		Workers:           river.NewWorkers(),
		Queues:            map[string]river.QueueConfig{workedLane: {MaxWorkers: 1}},
		FetchCooldown:     5 * time.Millisecond,
		FetchPollInterval: 10 * time.Millisecond,
	}
	river.AddWorker(config.Workers, &rigWorker{rig: r})
	client, err := river.NewClient(r.driver, config)
	require.NoError(r.t, err)
	require.NoError(r.t, client.Start(context.WithoutCancel(r.t.Context())))
	r.t.Cleanup(func() { assert.NoError(r.t, client.StopAndCancel(context.WithoutCancel(r.t.Context()))) })
}

func (r *rig) insert(spec Spec, options river.InsertOpts) int64 {
	r.t.Helper()
	result, err := r.client.Insert(r.t.Context(), args{Spec: spec}, &options)
	require.NoError(r.t, err)
	return result.Job.ID
}

func (r *rig) add(attempts int) int64 {
	r.t.Helper()
	return r.insert(Spec{}, river.InsertOpts{Queue: workedLane, MaxAttempts: attempts})
}

func (r *rig) get(id int64) *rivertype.JobRow {
	r.t.Helper()
	job, err := r.client.JobGet(r.t.Context(), id)
	require.NoError(r.t, err)
	return job
}

// nextAttempt waits until a worker has started one.
func (r *rig) nextAttempt() *rivertype.JobRow {
	r.t.Helper()
	Eventually(r.t, "an attempt starts", func() bool { return len(r.started) > 0 })
	return <-r.started
}

// endAttempt waits until River has stored the result. The job must not be due again at once.
func (r *rig) endAttempt(id int64, result error) *rivertype.JobRow {
	r.t.Helper()
	r.results <- result
	Eventually(r.t, "the attempt has ended", func() bool { return r.get(id).State != rivertype.JobStateRunning })
	return r.get(id)
}

func (r *rig) transact(work func(tx *sql.Tx) error) {
	r.t.Helper()
	require.NoError(r.t, r.store.Transact(r.t.Context(), work))
}

func TestRiverMakesTheTableThatExistLooksFor(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		engine := openEngine(t, location)
		exist, err := Exist(t.Context(), engine.store)
		require.NoError(t, err)
		assert.False(t, exist)

		require.NoError(t, engine.Migrate(t.Context()))
		exist, err = Exist(t.Context(), engine.store)
		require.NoError(t, err)
		assert.True(t, exist)
	})
}

func TestRiverStoresTheRunWhereRunsInUseReadsIt(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		const large = 1 << 40
		r.insert(Spec{Run: 7}, river.InsertOpts{})
		r.insert(Spec{Ref: 8}, river.InsertOpts{}) // about no run
		ended := r.insert(Spec{Run: large}, river.InsertOpts{})
		_, err := r.client.JobCancel(t.Context(), ended) // it can still be retried
		require.NoError(t, err)

		for run, want := range map[int64]bool{7: false, large: false, 8: true} {
			var unused bool
			query := `SELECT CAST($1 AS bigint) NOT IN (` + RunsInUse + `)`
			require.NoError(t, r.store.DB().QueryRowContext(t.Context(), query, run).Scan(&unused))
			assert.Equal(t, want, unused, "run %d", run)
		}
	})
}

func TestRiverListsByLanePrefixOnEveryPage(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		shared := r.insert(Spec{}, river.InsertOpts{Queue: "abc"})
		r.insert(Spec{}, river.InsertOpts{Queue: "abd"})
		own := r.insert(Spec{}, river.InsertOpts{Queue: "abc-12"})
		r.insert(Spec{}, river.InsertOpts{Queue: "0abc"})
		r.insert(Spec{}, river.InsertOpts{Queue: "abc", ScheduledAt: time.Now().Add(time.Hour)})

		params := withLanePrefix(river.NewJobListParams().States(rivertype.JobStateAvailable), "abc").First(1)
		for _, want := range []int64{shared, own} {
			page, err := r.client.JobList(t.Context(), params)
			require.NoError(t, err)
			require.Len(t, page.Jobs, 1)
			assert.Equal(t, want, page.Jobs[0].ID)
			params = params.After(page.LastCursor)
		}
		page, err := r.client.JobList(t.Context(), params)
		require.NoError(t, err)
		assert.Empty(t, page.Jobs)
	})
}

func TestRiverNamesTheStatesOfWaitingJobsAsWeDo(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		expect := func(situation string, wantAvailable, wantWaiting bool) {
			t.Helper()
			available, err := hasAvailableJob(t.Context(), r.store, workedLane)
			require.NoError(t, err)
			assert.Equal(t, wantAvailable, available, "hasAvailableJob with %s", situation)
			r.transact(func(tx *sql.Tx) error {
				waiting, err := holdWaitingJobs(t.Context(), tx, workedLane)
				assert.Equal(t, wantWaiting, waiting, "holdWaitingJobs with %s", situation)
				return err
			})
		}
		r.insert(Spec{}, river.InsertOpts{Queue: "other"})
		expect("a job in another lane", false, false)

		id := r.add(1)
		expect("a new job", true, true)

		r.startWorker()
		r.nextAttempt()
		expect("a running job", false, false)

		r.endAttempt(id, nil)
		expect("a completed job", false, false)

		id = r.add(1)
		r.nextAttempt()
		r.endAttempt(id, river.JobSnooze(time.Hour))
		expect("a snoozed job", false, true)
	})
}

// On SQLite the transaction alone keeps workers out. On PostgreSQL it takes the lock on the row.
func TestRiverTakesNoHeldJob(t *testing.T) {
	holds := map[string]func(ctx context.Context, tx *sql.Tx, id int64) error{
		"holdJob": holdJob,
		"holdWaitingJobs": func(ctx context.Context, tx *sql.Tx, _ int64) error {
			_, err := holdWaitingJobs(ctx, tx, workedLane)
			return err
		},
	}
	t.Parallel()
	for name, hold := range holds {
		t.Run(name, func(t *testing.T) {
			eachRig(t, func(t *testing.T, r *rig) {
				// The first job keeps the worker busy until the second is held.
				r.add(1)
				r.startWorker()
				r.nextAttempt()
				id := r.add(1)
				before := r.get(id)
				r.transact(func(tx *sql.Tx) error { return hold(t.Context(), tx, id) })
				assert.Equal(t, before, r.get(id), "holding changes nothing")

				r.transact(func(tx *sql.Tx) error {
					err := hold(t.Context(), tx, id)
					r.results <- nil
					time.Sleep(500 * time.Millisecond) // many polls
					assert.Empty(t, r.started, "the worker took a job that was held")
					return err
				})
				assert.Equal(t, id, r.nextAttempt().ID)
			})
		})
	}
}

func TestRiverGivesARetriedJobTheAttemptsThatAreLeft(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		failure := errors.New("no luck")
		id := r.add(1)
		r.startWorker()
		r.nextAttempt()
		require.Equal(t, rivertype.JobStateDiscarded, r.endAttempt(id, failure).State)

		r.transact(func(tx *sql.Tx) error {
			require.NoError(t, setAttemptsLeft(t.Context(), tx, id, 2))
			_, err := r.client.JobRetryTx(t.Context(), tx, id)
			return err
		})
		second := r.nextAttempt()
		require.Equal(t, 2, second.Attempt)
		require.Equal(t, 3, second.MaxAttempts)
		r.results <- failure
		require.Equal(t, 3, r.nextAttempt().Attempt)
		assert.Equal(t, rivertype.JobStateDiscarded, r.endAttempt(id, failure).State)
	})
}

func TestRiverTriesAgainAfterFailAttempt(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		id := r.add(2)
		r.startWorker()
		r.nextAttempt() // its worker stays busy, as one that has died
		first := r.get(id)

		require.NoError(t, failAttempt(t.Context(), r.driver, first))
		job := r.get(id)
		require.Equal(t, rivertype.JobStateAvailable, job.State)
		assert.Nil(t, job.FinalizedAt)
		require.Len(t, job.Errors, 1)
		assert.Equal(t, 1, job.Errors[0].Attempt)
		assert.Equal(t, crashed, job.Errors[0].Error)
		assert.WithinDuration(t, job.ScheduledAt, job.Errors[0].At, time.Second)

		time.Sleep(5 * time.Millisecond) // attempts are told apart by the millisecond of their start
		r.startWorker()
		require.Equal(t, 2, r.nextAttempt().Attempt)
		second := r.get(id)
		require.NoError(t, failAttempt(t.Context(), r.driver, first))
		assert.Equal(t, second, r.get(id), "a later attempt is left alone")
	})
}

func TestRiverDiscardsAfterFailAttemptOnTheLast(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		id := r.add(1)
		r.startWorker()
		r.nextAttempt()

		require.NoError(t, failAttempt(t.Context(), r.driver, r.get(id)))
		job := r.get(id)
		assert.Equal(t, rivertype.JobStateDiscarded, job.State)
		assert.NotNil(t, job.FinalizedAt)
		assert.Len(t, job.Errors, 1)
	})
}

func TestRiverIgnoresFailAttemptOnAJobThatHasEnded(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		id := r.add(2)
		r.startWorker()
		r.nextAttempt()
		running := r.get(id)
		completed := r.endAttempt(id, nil)

		require.NoError(t, failAttempt(t.Context(), r.driver, running))
		assert.Equal(t, completed, r.get(id))
	})
}
