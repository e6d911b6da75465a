package flowlyze

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A part during which the process has died so often may be the cause, and is not tried again.
const maxCrashes = 3

// drain applies the pending batches in the order that they came.
func (a *Adapter) drain(ctx context.Context, _ *jobs.Attempt) (string, error) {
	applied := 0
	for ; ; applied++ {
		parts, err := a.batches.oldestPending(ctx)
		if err != nil {
			return "", err
		}
		if len(parts) == 0 {
			break
		}
		var redelivered map[string]int64
		for i, id := range parts {
			err := a.withCrashCount(ctx, id, func() (err error) {
				if redelivered == nil {
					if redelivered, err = a.findRedelivered(ctx, parts[i+1:]); err != nil {
						return err
					}
				}
				return a.apply(ctx, id, redelivered)
			})
			if err != nil {
				return "", err
			}
		}
	}
	return jobs.Did("applied", applied, "batch", "batches"), a.sweep(ctx)
}

// withCrashCount counts a crash beforehand, and takes that back if apply returns without having finished the part.
func (a *Adapter) withCrashCount(ctx context.Context, id int64, apply func() error) error {
	crashes, err := a.batches.countCrash(ctx, id, 1)
	if err != nil {
		return err
	}
	if crashes > maxCrashes {
		return a.giveUp(ctx, id)
	}
	if err = apply(); err != nil {
		_, _ = a.batches.countCrash(context.WithoutCancel(ctx), id, -1) // the first error is the news
	}
	return err
}

// giveUp fails the messages of a part without reading them.
func (a *Adapter) giveUp(ctx context.Context, id int64) error {
	waiting, err := a.batches.results(ctx, id)
	if err != nil {
		return err
	}
	var results []result
	if err := json.Unmarshal(waiting, &results); err != nil {
		return err
	}
	const gaveUp = "the server stopped %d times while it applied this batch, so it gave up; send the message again"
	why := meta{Error: fmt.Sprintf(gaveUp, maxCrashes)}
	now := store.Stamp(time.Now())
	for i, r := range results {
		results[i] = result{ID: r.ID, Status: "error", Date: now, Meta: why}
	}
	return a.target.Store.Transact(ctx, func(tx *sql.Tx) error { return a.finish(ctx, tx, id, results) })
}

func (a *Adapter) sweep(ctx context.Context) error {
	if time.Since(a.swept) < time.Hour {
		return nil
	}
	if err := cmp.Or(a.batches.deleteExpired(ctx, cutoff()), a.receipts.deleteExpired(ctx, cutoff())); err != nil {
		return err
	}
	a.swept = time.Now()
	return nil
}
