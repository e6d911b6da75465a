package health

import (
	"context"
	"database/sql"

	"github.com/flyo-import/flyo-import/internal/store"
)

// An Announcer queues the work that follows when a feed has gone down, or has come back.
type Announcer func(ctx context.Context, tx *sql.Tx, now Status) error

// Announce calls announce if the feed has gone down or come back since the last announcement.
// That happens once for each turn, however many processes ask.
func (f *Feed) Announce(ctx context.Context, announce Announcer) error {
	if _, hasTurned, err := f.turn(ctx); err != nil || !hasTurned {
		return err
	}
	lock, err := f.Store.Lock(ctx, "announce "+f.Name, true)
	if err != nil {
		return err
	}
	defer lock.Release()
	now, hasTurned, err := f.turn(ctx) // another process may have been first
	if err != nil || !hasTurned {
		return err
	}
	return f.Store.Transact(ctx, func(tx *sql.Tx) error {
		if err := f.Store.SetAlerted(ctx, tx, f.Name, now.State.IsDown()); err != nil {
			return err
		}
		return announce(ctx, tx, now)
	})
}

func (f *Feed) turn(ctx context.Context) (now Status, hasTurned bool, err error) {
	err = f.Store.View(ctx, f.Name, func(stored *store.Feed) error {
		feedState, err := stored.FeedState(ctx)
		if err != nil {
			return err
		}
		now, err = f.judge(ctx, stored, feedState, 1)
		hasTurned = now.State.IsDown() != feedState.Alerted
		return err
	})
	return now, hasTurned, err
}
