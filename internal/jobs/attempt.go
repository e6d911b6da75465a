package jobs

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// An Attempt is one try of a job.
type Attempt struct {
	Spec
	Number    int    // from 1, within the current set of attempts
	LastError string // of the attempt before it in that set
	Progress  int    // the handler's own count; the next attempt starts with it
	Log       *slog.Logger
}

// notes are what we keep in a job's metadata.
type notes struct {
	Progress int    `json:"progress"`
	Message  string `json:"message"`
	Error    string `json:"error"` // why a wake-up is waiting
}

func notesOf(job *rivertype.JobRow) (n notes) {
	_ = json.Unmarshal(job.Metadata, &n) // River keeps it valid
	return n
}

type worker struct {
	river.WorkerDefaults[args]
	engine  *Engine
	running sync.Map // the ids of the jobs in Work
}

func (w *worker) NextRetry(job *river.Job[args]) time.Time {
	var delay time.Duration
	if q := w.engine.queues[job.Args.Feed]; q != nil { // River's maintenance may ask about any feed's job
		delay = q.handlers[job.Args.Name].Delay
	}
	return time.Now().Add(max(delay, 10*time.Millisecond)) // River replaces a time in the past by its own backoff
}

func (w *worker) Work(ctx context.Context, job *river.Job[args]) error {
	w.running.Store(job.ID, true)
	defer w.running.Delete(job.ID)
	q := w.engine.queues[job.Args.Feed]
	h, known := q.handlers[job.Args.Name]
	if !known && job.Args.Attempts == 0 {
		return nil
	} else if !known {
		h.Attempts, h.Work = job.Args.Attempts, func(context.Context, *Attempt) (string, error) {
			return "", errors.New("the config no longer has this task")
		}
	}

	attempt := &Attempt{
		Spec: job.Args.Spec, Number: job.Attempt - job.MaxAttempts + job.Args.Attempts, Progress: notesOf(job.JobRow).Progress,
		Log: w.engine.log.With("feed", q.feed, "task", job.Args.Name, "job", job.ID),
	}
	if last := len(job.Errors) - 1; attempt.Number > 1 && last >= 0 {
		attempt.LastError = job.Errors[last].Error
	}
	message, err := q.try(ctx, h, attempt)
	_ = river.MetadataSet(ctx, "progress", attempt.Progress) // it fails only outside a worker
	if err == nil {
		_ = river.MetadataSet(ctx, "message", q.clean(message))
		err = q.succeed(context.WithoutCancel(ctx), job, h)
	}
	switch {
	case err == nil:
		if job.Args.Attempts > 0 {
			attempt.Log.Info("job succeeded", "attempt", attempt.Number, "message", q.clean(message))
		}
		return nil
	case ctx.Err() != nil: // we are stopping, which is not the job's fault
		return river.JobSnooze(0)
	case job.Args.Attempts == 0:
		attempt.Log.Warn("job will be tried again", "error", q.clean(err.Error()), "in", h.Delay)
		_ = river.MetadataSet(ctx, "error", q.clean(err.Error()))
		return river.JobSnooze(h.Delay)
	}
	err = errors.New(q.clean(err.Error()))
	attempt.Log.Warn("attempt failed", "attempt", attempt.Number, "of", job.Args.Attempts, "error", err)
	if isLastAttempt(job.JobRow) && q.giveUp(ctx, job.JobRow, job.Args, err.Error()) != nil {
		return river.JobSnooze(time.Second) // it may not end without its error path
	}
	return err
}

func (q *Queue) try(ctx context.Context, h Handler, attempt *Attempt) (string, error) {
	if h.Attempts == 0 {
		lock, err := q.Lock(ctx, attempt.Name)
		if err != nil {
			return "", err
		}
		defer lock.Release()
	}
	return h.Work(ctx, attempt)
}

func (q *Queue) clean(text string) string {
	if runes := []rune(q.redact(text)); len(runes) > 2000 {
		return store.Storable(string(runes[:2000])) + "…"
	}
	return store.Storable(q.redact(text))
}

// succeed ends a job together with the start of what follows it.
func (q *Queue) succeed(ctx context.Context, job *river.Job[args], h Handler) error {
	if h.Then == "" && job.Args.Wakes == "" {
		return nil // River completes these in batches
	}
	return q.engine.store.Transact(ctx, func(tx *sql.Tx) (err error) {
		if h.Then != "" {
			err = q.Add(ctx, tx, follower(job.JobRow, job.Args, h.Then, job.Args.Cause))
		} else {
			err = q.Wake(ctx, tx, job.Args.Wakes)
		}
		if err != nil {
			return err
		}
		_, err = river.JobCompleteTx[riverDriver](ctx, tx, job)
		return err
	})
}

func isLastAttempt(job *rivertype.JobRow) bool { return job.Attempt >= job.MaxAttempts }

// giveUp starts the error path before the job is marked failed. After a crash in between it is called again.
func (q *Queue) giveUp(ctx context.Context, job *rivertype.JobRow, a args, reason string) error {
	name := q.handlers[a.Name].OnError
	if name == "" {
		return nil
	}
	return q.AddOnce(ctx, follower(job, a, name, a.Name+": "+reason))
}

// follower has a key of its own for each set of attempts of the job before it.
func follower(job *rivertype.JobRow, a args, name, cause string) Spec {
	key := sha256.Sum256(fmt.Append(nil, a.Key, " ", job.MaxAttempts, " ", name))
	return Spec{Name: name, Key: fmt.Sprintf("%x", key[:16]), Run: a.Run, Event: a.Event, Cause: cause}
}
