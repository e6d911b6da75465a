// Package jobs runs background work on River, in the store's own database.
//
// All jobs are of one River kind and name their feed and handler, so a process
// may take any job of the feeds that it was given, and takes no others.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/flyo-import/flyo-import/internal/store"
)

// An Engine is River on one store.
type Engine struct {
	store  *store.Store
	log    *slog.Logger
	pool   *sql.DB
	driver riverDriver
	client *river.Client[*sql.Tx] // works no jobs
	queues map[string]*Queue      // by feed
}

// New touches no table. Close the engine before the store.
func New(ctx context.Context, s *store.Store, log *slog.Logger) (*Engine, error) {
	pool, err := s.NewPool(ctx)
	if err != nil {
		return nil, err
	}
	e := &Engine{store: s, log: log, pool: pool, driver: riverdatabasesql.New(pool), queues: map[string]*Queue{}}
	if s.PostgresURL() == "" {
		// SQLite has one writer anyway, and waiting for the pool is faster than waiting for its lock.
		pool.SetMaxOpenConns(1)
		e.driver = riversqlite.New(pool)
	}
	if e.client, err = river.NewClient(e.driver, &river.Config{Logger: e.riverLog()}); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Close frees the engine's connections.
func (e *Engine) Close() { _ = e.pool.Close() }

// Migrate makes or updates River's tables. A store that never needs jobs has none.
func (e *Engine) Migrate(ctx context.Context) error {
	lock, err := e.store.Lock(ctx, "migrate", true)
	if err != nil {
		return err
	}
	defer lock.Release()
	migrator, err := rivermigrate.New(e.driver, &rivermigrate.Config{Logger: e.riverLog()})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("cannot set up the tables for jobs: %w", err)
	}
	return nil
}

// Queue returns a feed's jobs. redact cleans what is logged and kept of their errors.
func (e *Engine) Queue(feed string, redact func(string) string) *Queue {
	q := &Queue{engine: e, feed: feed, handlers: map[string]Handler{}, redact: redact}
	e.queues[feed] = q
	return q
}

// riverLog passes on only River's warnings: we log what jobs do in our own words.
func (e *Engine) riverLog() *slog.Logger {
	return slog.New(warnings{e.log.Handler()})
}

type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
