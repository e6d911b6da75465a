package jobs

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// A Handler is what a job's name stands for in one feed.
type Handler struct {
	// Work returns what the job's history should say of its success.
	Work func(ctx context.Context, attempt *Attempt) (message string, err error)
	// Attempts is 0 for a wake-up: a job that stands for no work of its own, and
	// only tells its handler to look at a table. It is tried until it succeeds.
	Attempts      int
	Delay         time.Duration // between attempts
	Then, OnError string        // the jobs that follow its success and its last failure
	ServeOnly     bool          // "jobs run" leaves it alone
	// Rounds is set if the error path leads back to this job. It is how often the job may be reached that way, the first time included.
	Rounds int
}

func (h Handler) isWakeUp() bool { return h.Work != nil && h.Attempts == 0 }

// A Spec says what one job is about. It holds names and ids, and no URL or credential.
type Spec struct {
	Name  string `json:"name" river:"unique"`
	Key   string `json:"key,omitempty" river:"unique"` // tells the job from all others
	Run   int64  `json:"run,omitempty"`                // the import that caused it
	Ref   int64  `json:"ref,omitempty"`                // a row in the handler's own table
	Event string `json:"event,omitempty"`              // what has started it, unless that was an import's changes
	Cause string `json:"cause,omitempty"`              // why the feed is down, or on an error path: which task failed, and why
	Wakes string `json:"wakes,omitempty"`              // the wake-up that must follow when it succeeds or is skipped
	Round int    `json:"round,omitempty"`              // how many error paths that lead back were taken before it
}

type args struct {
	Spec
	Feed     string `json:"feed" river:"unique"`
	Attempts int    `json:"attempts"` // in one set
}

func (args) Kind() string { return "flyo" }

func (a args) isWakeUp() bool { return a.Attempts == 0 }

// A crash uses up one of River's attempts even for a wake-up.
const wakeUpAttempts = 10_000

// A Queue is the jobs of one feed. Set its handlers before anything else.
type Queue struct {
	engine   *Engine
	feed     string
	handlers map[string]Handler
	redact   func(string) string
	added    atomic.Int64
}

// Handle sets what jobs of that name do.
func (q *Queue) Handle(name string, h Handler) { q.handlers[name] = h }

// Added counts the jobs that Add has enqueued.
func (q *Queue) Added() int { return int(q.added.Load()) }

// Add enqueues jobs in the transaction that causes them.
func (q *Queue) Add(ctx context.Context, tx *sql.Tx, specs ...Spec) error {
	if len(specs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(specs))
	for i, spec := range specs {
		params[i].Args, params[i].InsertOpts = q.prepare(spec)
	}
	_, err := q.engine.client.InsertManyTx(ctx, tx, params)
	q.added.Add(int64(len(specs)))
	return err
}

// addOnce enqueues a job unless there is one with its name and key, whichever process made it.
func (q *Queue) addOnce(ctx context.Context, tx *sql.Tx, spec Spec) error {
	job, options := q.prepare(spec)
	options.UniqueOpts = river.UniqueOpts{ByArgs: true, ByState: rivertype.JobStates()}
	_, err := q.engine.client.InsertTx(ctx, tx, job, options)
	return err
}

// Wake makes sure that a wake-up starts after tx commits.
func (q *Queue) Wake(ctx context.Context, tx *sql.Tx, name string) error {
	lane := q.ownLane(name)
	// One that is waiting will do, since no worker can take it before we commit.
	waiting, err := holdWaitingJobs(ctx, tx, lane)
	if err != nil || waiting {
		return err
	}
	job := args{Spec: Spec{Name: name}, Feed: q.feed}
	_, err = q.engine.client.InsertTx(ctx, tx, job, &river.InsertOpts{Queue: lane, MaxAttempts: wakeUpAttempts})
	return err
}

// Lock waits until no process works the wake-up of that name. Each of its attempts holds this lock.
func (q *Queue) Lock(ctx context.Context, name string) (*store.Lock, error) {
	return q.engine.store.Lock(ctx, "work "+q.ownLane(name), true)
}

// Did is the message of a wake-up. It is empty for one that did nothing, which lists then leave out.
func Did(verb string, n int, one, many string) string {
	if n == 0 {
		return ""
	}
	return verb + " " + english.Plural(n, one, many)
}

func (q *Queue) prepare(spec Spec) (args, *river.InsertOpts) {
	attempts := q.handlers[spec.Name].Attempts
	return args{spec, q.feed, attempts}, &river.InsertOpts{Queue: q.laneOf(spec.Name), MaxAttempts: attempts}
}
