package health

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

// StateAfter returns the state in which a run leaves its feed.
func StateAfter(run store.Run) State {
	switch {
	case run.Diff == nil:
		return Failing
	case run.IsImport() && (!run.Source.Complete || !run.Diff.Applied):
		return Failing
	case run.Rows.Invalid > 0 || !run.OK:
		return Findings
	}
	return OK
}

// judge fills in all of a status but its counts.
func (f *Feed) judge(ctx context.Context, stored *store.Feed, feedState store.FeedState, runs int) (Status, error) {
	status := Status{Feed: f.Name, State: New}
	var err error
	if status.Runs, err = stored.LastImports(ctx, runs); err != nil {
		return status, err
	}
	if len(status.Runs) == 0 { // its rows may all be pushed
		if status.Runs, err = stored.LastPushes(ctx, runs); err != nil {
			return status, err
		}
		lastPush, err := stored.LastStoredPush(ctx)
		if err != nil {
			return status, err
		}
		feedState.LastSuccess = max(feedState.LastSuccess, lastPush)
	}
	if len(status.Runs) > 0 {
		status.State = StateAfter(status.Runs[0])
	}
	if feedState.LastSuccess != "" {
		status.LastSuccess = &feedState.LastSuccess
	}
	if status.State == Failing {
		cause, err := causeOf(ctx, stored, status.Runs[0])
		status.Error = &cause
		return status, err
	}
	if cause, err := f.trouble(ctx, stored); err != nil || cause != "" {
		status.State, status.Error = Failing, &cause
		return status, err
	}
	isStale, err := f.isStale(ctx, stored, feedState)
	if isStale {
		status.State, status.Error = Stale, new("no complete import within "+plainDuration(f.StaleAfter))
	}
	return status, err
}

func causeOf(ctx context.Context, stored *store.Feed, run store.Run) (string, error) {
	if run.Error != "" {
		return run.Error, nil
	}
	whole, err := stored.Report(ctx, run.ID)
	if whole == nil {
		return "the process ended during the import", err
	}
	return report.Cause(whole), err
}

func (f *Feed) trouble(ctx context.Context, stored *store.Feed) (cause string, err error) {
	if len(f.Connectors) == 0 {
		return "", nil
	}
	troubles, err := stored.Troubles(ctx)
	for _, t := range troubles {
		if slices.Contains(f.Connectors, t.Connector) {
			return t.Cause, err
		}
	}
	return "", err
}

// isStale counts from the first attempt for a feed that has never had a complete import.
func (f *Feed) isStale(ctx context.Context, stored *store.Feed, feedState store.FeedState) (isStale bool, err error) {
	if f.StaleAfter == 0 {
		return false, nil
	}
	since := feedState.LastSuccess
	if since == "" {
		since, err = stored.FirstAttempt(ctx)
	}
	return since != "" && since < store.Stamp(time.Now().Add(-f.StaleAfter)), err
}

// plainDuration writes 3h, and not 3h0m0s.
func plainDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
