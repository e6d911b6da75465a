// Package tasks runs the webhooks and scripts that follow an import which changed something, a failure or a recovery.
package tasks

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A Set is the tasks of one feed.
type Set struct {
	feed    string
	tasks   config.Tasks
	actions map[string]action
	redact  func(string) string
	log     *slog.Logger
	swept   atomic.Int64 // when old changes were last deleted, in Unix seconds
}

// An action is one attempt of a task.
type action func(ctx context.Context, attempt *jobs.Attempt, changes parts) error

// New compiles the scripts. Its errors are the config's.
func New(feed string, tasks config.Tasks, session *httpx.Session, log *slog.Logger) (*Set, error) {
	s := &Set{feed: feed, tasks: tasks, actions: map[string]action{}, redact: session.Redactor().Text, log: log}
	connect := func(to httpx.Credential) remote {
		target, _ := httpx.Parse(to.URL) // the config has checked it
		return remote{session.JobClient(to), target}
	}
	services := map[string]remote{}
	for name, service := range tasks.Services {
		services[name] = connect(service)
	}
	for _, task := range tasks.List {
		if task.Script == "" {
			s.actions[task.Name] = webhook{connect(task.Webhook), feed}.send
			continue
		}
		var err error
		if s.actions[task.Name], err = s.scriptAction(task, services); err != nil {
			return nil, fmt.Errorf("task %s: %w", task.Name, err)
		}
	}
	return s, nil
}

// Attach gives the queue its handlers, and returns the hook that starts the tasks.
func (s *Set) Attach(st *store.Store, queue *jobs.Queue) store.Hook {
	table := changesTable{st}
	for _, task := range s.tasks.List {
		handler := jobs.Handler{
			Attempts: task.Attempts, Delay: task.RetryDelay, Then: task.Then, OnError: task.OnError,
			Work: func(ctx context.Context, attempt *jobs.Attempt) (string, error) {
				changes := storedParts(ctx, table, attempt.Run)
				if attempt.Event != "" {
					changes = noChanges
				}
				return task.Message, s.actions[task.Name](ctx, attempt, changes)
			},
		}
		if task.LeadsBack {
			handler.Rounds = task.Rounds
		}
		queue.Handle(task.Name, handler)
	}
	return store.Hook{Before: s.runImmediate, During: func(ctx context.Context, tx *sql.Tx, c *store.Commit) error {
		var specs []jobs.Spec
		for _, task := range s.reached(c) {
			if !task.Immediate {
				specs = append(specs, jobs.Spec{Name: task.Name, Key: rand.Text(), Run: c.Run})
			}
		}
		if len(specs) == 0 {
			return nil
		}
		if err := s.keepChanges(ctx, tx, table, c); err != nil {
			return err
		}
		return queue.Add(ctx, tx, specs...)
	}}
}

func (s *Set) startedBy(event config.Event) []config.Task {
	return slices.DeleteFunc(slices.Clone(s.tasks.List), func(task config.Task) bool {
		return task.Follows || !slices.Contains(task.When, event)
	})
}

// HasAlerts reports whether a failure or a recovery starts any task.
func (s *Set) HasAlerts() bool {
	return len(s.startedBy(config.Failure))+len(s.startedBy(config.Recovery)) > 0
}

// Start queues the tasks of a failure or a recovery. run is the feed's last.
func (s *Set) Start(ctx context.Context, tx *sql.Tx, queue *jobs.Queue, event config.Event, run int64, cause string) error {
	var specs []jobs.Spec
	for _, task := range s.startedBy(event) {
		specs = append(specs, jobs.Spec{Name: task.Name, Key: rand.Text(), Run: run, Event: string(event), Cause: store.Storable(s.redact(cause))})
	}
	return queue.Add(ctx, tx, specs...)
}

// reached returns the tasks that the import itself starts: those that follow no other, or an immediate one.
func (s *Set) reached(c *store.Commit) (tasks []config.Task) {
	if !c.Changed() {
		return nil
	}
	for _, first := range s.startedBy(config.Changes) {
		for task := &first; task != nil; task = s.tasks.Find(task.Then) {
			tasks = append(tasks, *task)
			if !task.Immediate {
				break
			}
		}
	}
	return tasks
}

func (s *Set) runImmediate(ctx context.Context, c *store.Commit) error {
	for _, task := range s.reached(c) {
		if !task.Immediate {
			continue
		}
		attempt := &jobs.Attempt{
			Spec:   jobs.Spec{Name: task.Name, Key: rand.Text(), Run: c.Run},
			Number: 1,
			Log:    s.log.With("feed", s.feed, "task", task.Name),
		}
		changes := func(_ int, visit func([]byte) error) error { return eachPart(ctx, c, visit) }
		if err := s.actions[task.Name](ctx, attempt, changes); err != nil {
			return fmt.Errorf("the immediate task %s failed, so nothing was stored: %s", task.Name, s.redact(err.Error()))
		}
	}
	return nil
}
