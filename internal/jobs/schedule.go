package jobs

import (
	"context"
	"database/sql"
	"time"

	"github.com/flyo-import/flyo-import/internal/pause"
)

// Schedule enqueues a job at each of the times until ctx ends. Every process
// does so under the same key, so the job runs once however many there are.
// River's periodic jobs would not do: its leader need not have this feed.
func (q *Queue) Schedule(ctx context.Context, name string, next func(after time.Time) time.Time) {
	for at := next(time.Now()); !at.IsZero(); at = next(time.Now()) {
		// Short sleeps follow the wall clock across a suspend or a correction.
		for time.Now().Before(at) {
			if pause.For(ctx, min(time.Until(at), time.Minute)) != nil {
				return
			}
		}
		err := q.addIfIdle(ctx, Spec{Name: name, Key: at.UTC().Format(time.RFC3339)})
		if err != nil && ctx.Err() == nil {
			q.engine.log.Error("cannot schedule a job", "feed", q.feed, "task", name, "error", err)
		}
	}
}

// addIfIdle lets no line build up behind a job that takes longer than its interval.
func (q *Queue) addIfIdle(ctx context.Context, spec Spec) error {
	return q.engine.store.Transact(ctx, func(tx *sql.Tx) error {
		waiting, err := hasAvailableJob(ctx, tx, q.laneOf(spec.Name))
		if err != nil || waiting {
			return err
		}
		return q.addOnce(ctx, tx, spec)
	})
}
