package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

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

// attempt runs a job that has been taken.
func (q *Queue) attempt(ctx context.Context, job *rivertype.JobRow) (o outcome) {
	a := argsOf(job)
	attempt := &Attempt{
		Spec: a.Spec, Number: job.Attempt - job.MaxAttempts + a.Attempts, Progress: notesOf(job).Progress,
		Log: q.engine.log.With("feed", q.feed, "task", a.Name, "job", job.ID),
	}
	if last := len(job.Errors) - 1; attempt.Number > 1 && last >= 0 {
		attempt.LastError = job.Errors[last].Error
	}
	message, err := q.try(ctx, attempt)
	delay := q.handlers[a.Name].Delay
	isWakeUp := a.isWakeUp()
	switch {
	case err == nil:
		o = q.succeeded(job)
		o.notes.Message = q.clean(message)
		if !isWakeUp {
			attempt.Log.Info("job succeeded", "attempt", attempt.Number, "message", o.notes.Message)
		}
	case ctx.Err() != nil: // we are stopping, which is not the job's fault
		o = postponed(job, 0)
	case isWakeUp:
		o = postponed(job, delay)
		o.notes.Error = q.clean(err.Error())
		attempt.Log.Warn("job will be tried again", "error", o.notes.Error, "in", delay)
	default:
		o = q.failed(job, q.clean(err.Error()), delay)
		attempt.Log.Warn("attempt failed", "attempt", attempt.Number, "of", a.Attempts, "error", o.failure)
	}
	o.notes.Progress = attempt.Progress
	return o
}

func (q *Queue) try(ctx context.Context, attempt *Attempt) (message string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			attempt.Log.Error("this is a bug of flyo-import", "stack", string(debug.Stack()))
			err = fmt.Errorf("the job crashed: %v", cause)
		}
	}()
	h, isKnown := q.handlers[attempt.Name]
	if !isKnown {
		return "", errors.New("the config no longer has this task")
	}
	if h.isWakeUp() {
		lock, err := q.Lock(ctx, attempt.Name)
		if err != nil {
			return "", err
		}
		defer lock.Release()
	}
	return h.Work(ctx, attempt)
}

func (q *Queue) clean(text string) string {
	text = q.redact(text)
	if runes := []rune(text); len(runes) > 2000 {
		return store.Storable(string(runes[:2000])) + "…"
	}
	return store.Storable(text)
}
