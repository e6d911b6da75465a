package host

import (
	"context"
	"database/sql"
	"time"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/connect/datahub"
	"github.com/flyo-import/flyo-import/internal/health"
	"github.com/flyo-import/flyo-import/internal/jobs/tasks"
	"github.com/flyo-import/flyo-import/internal/pause"
	"github.com/flyo-import/flyo-import/internal/store"
)

// Watch returns what judges the health of a config's feed. Its store is still to be set. An error is the config's.
func Watch(cfg *config.Config, name string) (*health.Feed, error) {
	staleAfter, err := cfg.StaleAfter.Get()
	watched := &health.Feed{Name: name, StaleAfter: staleAfter}
	if hub, _ := cfg.DataHub.Get(); hub != nil { // its variables are not needed here
		watched.Connectors = append(watched.Connectors, datahub.Connector)
	}
	return watched, err
}

// withAlerts makes a feed start its tasks for a failure and a recovery.
func (h *Host) withAlerts(f *Feed, set *tasks.Set) {
	f.announcer = func(ctx context.Context, tx *sql.Tx, now health.Status) error {
		var last store.Run
		if len(now.Runs) > 0 {
			last = now.Runs[0]
		}
		if now.State.IsDown() {
			return set.Start(ctx, tx, f.Queue, config.Failure, last.ID, *now.Error)
		}
		return set.Start(ctx, tx, f.Queue, config.Recovery, last.ID, "")
	}
	h.services = append(h.services, f.keepWatch)
}

// Announce starts the feed's tasks for a failure or a recovery, if there has been one since the last call.
// It only logs an error: the next call makes up for it.
func (f *Feed) Announce(ctx context.Context) {
	if f.announcer == nil {
		return
	}
	if err := f.health.Announce(ctx, f.announcer); err != nil && ctx.Err() == nil {
		f.log.Warn("cannot start the tasks for a failure or a recovery", "feed", f.Name(), "error", err)
	}
}

// keepWatch notices what no import does: that the feed goes stale, or that a connector is down.
func (f *Feed) keepWatch(ctx context.Context) {
	interval := 10 * time.Second
	if f.health.StaleAfter > 0 {
		interval = min(interval, max(f.health.StaleAfter/4, 100*time.Millisecond))
	}
	for {
		f.Announce(ctx)
		if pause.For(ctx, interval) != nil {
			return
		}
	}
}
