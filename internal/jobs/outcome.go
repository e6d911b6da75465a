package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/riverqueue/river/rivertype"
)

// An outcome is how an attempt has ended.
type outcome struct {
	job     *rivertype.JobRow
	state   rivertype.JobState
	dueAt   time.Time // if it is to be tried again
	counts  bool      // as one of the job's attempts
	failure string    // for its history
	notes   notes

	next  *Spec  // the job that follows it
	wakes string // the wake-up that follows it
}

func (q *Queue) succeeded(job *rivertype.JobRow) outcome {
	a := argsOf(job)
	o := outcome{job: job, state: rivertype.JobStateCompleted, counts: true, notes: notesOf(job), wakes: a.Wakes}
	if then := q.handlers[a.Name].Then; then != "" {
		o.next = follower(job, then, a.Cause)
	}
	return o
}

// failed takes the error path after the last attempt.
func (q *Queue) failed(job *rivertype.JobRow, reason string, delay time.Duration) outcome {
	o := outcome{
		job: job, state: rivertype.JobStateAvailable, dueAt: time.Now().Add(delay),
		counts: true, failure: reason, notes: notesOf(job),
	}
	if job.Attempt < job.MaxAttempts {
		return o
	}
	o.state = rivertype.JobStateDiscarded
	a := argsOf(job)
	h := q.handlers[a.Name]
	leadsBack := h.Rounds > 0
	switch {
	case leadsBack && a.Round+1 >= h.Rounds:
		o.failure += fmt.Sprintf(" (round %d of %d, so its error path is not taken again)", a.Round+1, h.Rounds)
	case h.OnError != "":
		o.next = follower(job, h.OnError, a.Name+": "+reason)
		if leadsBack {
			o.next.Round++
		}
	}
	return o
}

// postponed costs the job no attempt.
func postponed(job *rivertype.JobRow, delay time.Duration) outcome {
	return outcome{job: job, state: rivertype.JobStateAvailable, dueAt: time.Now().Add(delay), notes: notesOf(job)}
}

// follower has a key of its own for each set of attempts of the job before it.
func follower(job *rivertype.JobRow, name, cause string) *Spec {
	a := argsOf(job)
	key := digest(fmt.Sprint(a.Key, " ", job.MaxAttempts, " ", name), 16)
	return &Spec{Name: name, Key: key, Run: a.Run, Event: a.Event, Cause: cause, Round: a.Round}
}

// settle ends attempts together with the start of what follows them. It leaves out those that a rescuer has ended.
func (d *dispatcher) settle(ctx context.Context, tx *sql.Tx, outcomes []outcome) error {
	var ending []outcome
	for _, o := range outcomes {
		isRunning, err := holdAttempt(ctx, tx, o.job)
		if err != nil {
			return err
		}
		if !isRunning {
			continue
		}
		if err := d.lanes[o.job.Queue].queue.startWhatFollows(ctx, tx, o); err != nil {
			return err
		}
		ending = append(ending, o)
	}
	return d.table.end(ctx, tx, ending...)
}

func (q *Queue) startWhatFollows(ctx context.Context, tx *sql.Tx, o outcome) error {
	switch {
	case o.next != nil:
		return q.addOnce(ctx, tx, *o.next)
	case o.wakes != "":
		return q.Wake(ctx, tx, o.wakes)
	}
	return nil
}
