package jobs

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// The states of a job.
const (
	Pending   = "pending"
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
	Skipped   = "skipped"
)

var states = map[rivertype.JobState]string{
	rivertype.JobStateRunning:   Running,
	rivertype.JobStateCompleted: Succeeded,
	rivertype.JobStateDiscarded: Failed,
	rivertype.JobStateCancelled: Skipped,
}

func stateOf(row *rivertype.JobRow) string { return cmp.Or(states[row.State], Pending) }

// A Job is one as users see it.
type Job struct {
	ID        int64   `json:"id"`
	Task      string  `json:"task"`
	State     string  `json:"state"`
	Run       int64   `json:"run,omitempty"`
	CreatedAt string  `json:"created_at"`
	NextAt    string  `json:"next_at,omitempty"` // if pending
	Attempts  []Entry `json:"attempts"`

	args     args
	finished time.Time
}

// An Entry is one attempt in a job's history.
type Entry struct {
	Number  int     `json:"number"`
	At      string  `json:"at"`
	Error   *string `json:"error"` // nil for the one that succeeded
	Message string  `json:"message,omitempty"`
}

func argsOf(job *rivertype.JobRow) (a args) {
	_ = json.Unmarshal(job.EncodedArgs, &a) // we wrote it
	return a
}

func describe(row *rivertype.JobRow) Job {
	a := argsOf(row)
	job := Job{
		ID:        row.ID,
		Task:      a.Name,
		State:     stateOf(row),
		Run:       a.Run,
		CreatedAt: store.Stamp(row.CreatedAt),
		Attempts:  history(row),
		args:      a,
	}
	if row.FinalizedAt != nil {
		job.finished = *row.FinalizedAt
	}
	if job.State == Pending {
		job.NextAt = store.Stamp(row.ScheduledAt)
	}
	return job
}

// history adds to the failures that River keeps: a success, or the last try of a wake-up that is waiting.
func history(row *rivertype.JobRow) []Entry {
	entries := []Entry{}
	for _, failure := range row.Errors {
		entries = append(entries, Entry{Number: failure.Attempt, At: store.Stamp(failure.At), Error: &failure.Error})
	}
	kept := notesOf(row)
	state := stateOf(row)
	switch {
	case state == Succeeded:
		entries = append(entries, Entry{Number: row.Attempt, At: store.Stamp(*row.AttemptedAt), Message: kept.Message})
	case state == Pending && kept.Error != "":
		entries = append(entries, Entry{Number: row.Attempt + 1, At: store.Stamp(*row.AttemptedAt), Error: &kept.Error})
	}
	return entries
}
