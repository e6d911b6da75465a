// Package health judges whether feeds are alive, from what their stores say.
package health

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A State is a feed's health in one word.
type State string

// The states, the most urgent first.
const (
	Failing  State = "failing"  // the last import did not store a whole read, or a connector is down
	Stale    State = "stale"    // the last complete import is too long ago
	Findings State = "findings" // the last import was complete, and had invalid rows or other errors
	New      State = "new"
	OK       State = "ok"
)

// States lists them in that order.
var States = []State{Failing, Stale, Findings, New, OK}

// IsDown reports whether the feed's rows are no longer kept up to date.
func (s State) IsDown() bool { return s == Failing || s == Stale }

// A Feed is one whose health can be asked for. It is safe for concurrent use.
type Feed struct {
	Name       string
	Store      *store.Store
	StaleAfter time.Duration // 0 for never
	// Connectors are those in its config. What others have left in the store does not count.
	Connectors []string

	mu        sync.Mutex
	rows      int
	countedAt int64 // the store's FeedState.Modified of that count
}

// A Status is a feed's health.
type Status struct {
	Feed        string  `json:"feed"`
	State       State   `json:"state"`
	Rows        int     `json:"rows"`
	LastSuccess *string `json:"last_success"`
	Error       *string `json:"error"` // why the feed is failing or stale
	FailedJobs  int     `json:"failed_jobs"`

	PendingJobs int         `json:"-"`
	Runs        []store.Run `json:"-"` // the newest first
	Unreadable  bool        `json:"-"` // the store has failed, so nothing else is known
}

// Unreadable returns the status of a feed whose store has failed.
func Unreadable(feed string, err error) Status {
	return Status{Feed: feed, State: Failing, Error: new(err.Error()), Unreadable: true}
}

// So many feeds are looked at side by side.
const checksAtOnce = 4

// Check returns the status of each feed, with up to that many of its runs.
func Check(ctx context.Context, feeds []*Feed, runs int) []Status {
	tallies := map[*store.Store]func() (map[string]jobs.Tally, error){}
	for _, f := range feeds {
		tallies[f.Store] = sync.OnceValues(func() (map[string]jobs.Tally, error) { return jobs.Tallies(ctx, f.Store) })
	}
	statuses := make([]Status, len(feeds))
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for i, f := range feeds {
		checks.Go(func() error {
			byFeed, err := tallies[f.Store]()
			if err == nil {
				statuses[i], err = f.check(ctx, runs, byFeed[f.Name])
			}
			if err != nil {
				statuses[i] = Unreadable(f.Name, err)
			}
			return nil
		})
	}
	_ = checks.Wait() // each error is in its status
	return statuses
}

func (f *Feed) check(ctx context.Context, runs int, tally jobs.Tally) (status Status, err error) {
	err = f.Store.View(ctx, f.Name, func(stored *store.Feed) error {
		feedState, err := stored.FeedState(ctx)
		if err != nil {
			return err
		}
		if status, err = f.judge(ctx, stored, feedState, runs); err != nil {
			return err
		}
		status.Rows, err = f.countRows(ctx, stored, feedState.Modified)
		return err
	})
	status.FailedJobs, status.PendingJobs = tally.Failed, tally.Pending
	return status, err
}

// countRows reads the rows only if they have changed since it last did.
func (f *Feed) countRows(ctx context.Context, stored *store.Feed, modified int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if modified != 0 && modified == f.countedAt {
		return f.rows, nil
	}
	rows, err := stored.Count(ctx)
	if err == nil {
		f.rows, f.countedAt = rows, modified
	}
	return rows, err
}
