// Package jobs runs background work, which it keeps with River in the store's own database.
//
// River's own workers are not used. They poll each queue by itself, and their leader
// cleans and rescues the whole table, whoever's jobs are in it. Here one dispatcher
// serves all feeds of a store, and takes the jobs of no other feed.
package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/flyo-import/flyo-import/internal/store"
)

// A job that has succeeded or was skipped is kept for so long.
const keepFinished = 7 * 24 * time.Hour

// An Engine is the jobs of one store.
type Engine struct {
	store  *store.Store
	log    *slog.Logger
	table  riverTable
	client *river.Client[*sql.Tx] // works no jobs
	queues []*Queue
	prefix string // of the lanes that hold the store's jobs
}

// New changes no table.
func New(ctx context.Context, s *store.Store, log *slog.Logger) (e *Engine, err error) {
	e = &Engine{store: s, log: log, table: riverTable{s, riversqlite.New(s.DB())}}
	if s.IsPostgres() {
		e.table.driver = riverdatabasesql.New(s.DB())
	}
	if e.prefix, err = currentPrefix(ctx, s); err != nil {
		return nil, err
	}
	e.client, err = river.NewClient(e.table.driver, &river.Config{Logger: e.riverLog()})
	return e, err
}

// Resume returns an engine that is prepared, or nil for a store that has never had a job.
func Resume(ctx context.Context, s *store.Store, log *slog.Logger) (e *Engine, err error) {
	hasTables, tablesErr := Exist(ctx, s)
	wasCopiedInto, copiedErr := hasCopied(ctx, s)
	hasOld, oldErr := s.HasOldJobs(ctx)
	if err := cmp.Or(tablesErr, copiedErr, oldErr); err != nil {
		return nil, err
	}
	if hasJobs := hasTables || wasCopiedInto || hasOld; !hasJobs {
		return nil, nil
	}
	if e, err = New(ctx, s, log); err != nil {
		return nil, err
	}
	return e, e.Prepare(ctx)
}

// Prepare must come before a job is added or changed. It makes or updates River's
// tables, and deletes the jobs that have expired. A store that never needs jobs has no such tables.
func (e *Engine) Prepare(ctx context.Context) error {
	lock, err := e.store.Lock(ctx, "migrate", true)
	if err != nil {
		return err
	}
	defer lock.Release()
	migrator, err := rivermigrate.New(e.table.driver, &rivermigrate.Config{Logger: e.riverLog()})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return e.store.Named(fmt.Errorf("cannot set up the tables for jobs: %w", err))
	}
	if err := cmp.Or(e.takeOverOldJobs(ctx), e.takeOverCopiedJobs(ctx)); err != nil {
		return e.store.Named(err)
	}
	e.prefix = lanePrefix
	return e.table.deleteFinished(ctx, time.Now().Add(-keepFinished))
}

// Queue returns a feed's jobs. redact cleans what is logged and kept of their errors.
func (e *Engine) Queue(feed string, redact func(string) string) *Queue {
	q := &Queue{engine: e, feed: feed, handlers: map[string]Handler{}, redact: redact}
	e.queues = append(e.queues, q)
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
