package main

import (
	"context"
	"log/slog"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/connect/datahub"
	"github.com/flyo-import/flyo-import/internal/connect/flowlyze"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/server"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A connector adds to a feed what one part of its config asks for. It reads that
// part, so that any error is the config's, and returns nil if it has nothing to
// add. attach is called once the feed has its store and its queue.
type connector func(h *host, f *feed) (attach func(context.Context) error, err error)

var connectors = []connector{withSchedule, withTasks, withArchive, withFlowlyze, withDataHub}

// A host is what the feeds of one process share.
type host struct {
	log      *slog.Logger
	server   *server.Server // nil unless the command is serve
	services []func(context.Context)
	stores   map[string]*store.Store // by location
	engines  map[string]*jobs.Engine
	pending  []func(context.Context) error

	flowlyze  *flowlyze.Directory
	exchanges map[[3]string]*datahub.Exchange // by hub, login and system
}

func newHost(c *cli.Context) *host {
	return &host{log: newLogger(c), stores: map[string]*store.Store{}, engines: map[string]*jobs.Engine{}, exchanges: map[[3]string]*datahub.Exchange{}}
}

// add checks a feed's config and touches nothing. With works, the feed gets a queue even if no connector needs one.
func (h *host) add(f *feed, works bool) error {
	t, err := findTarget(f.c, f.config)
	if err != nil {
		return err
	}
	var steps []func(context.Context) error
	for _, connect := range connectors {
		if attach, err := connect(h, f); err != nil {
			return usage(err)
		} else if attach != nil {
			steps = append(steps, attach)
		}
	}
	h.pending = append(h.pending, func(ctx context.Context) error { return h.connect(ctx, f, t.store, works || len(steps) > 0) })
	h.pending = append(h.pending, steps...)
	return nil
}

// open opens the stores of the feeds that were added, and attaches their connectors.
func (h *host) open(ctx context.Context) error {
	for _, step := range h.pending {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) connect(ctx context.Context, f *feed, location string, needsJobs bool) error {
	if h.stores[location] == nil {
		s, err := store.Open(ctx, location)
		if err != nil {
			return err
		}
		h.stores[location] = s
	}
	if f.store = h.stores[location]; !needsJobs {
		return nil
	}
	if h.engines[location] == nil {
		engine, err := jobs.New(ctx, f.store, h.log)
		if err != nil {
			return err
		}
		h.engines[location] = engine
		if err := engine.Migrate(ctx); err != nil {
			return err
		}
	}
	f.queue = h.engines[location].Queue(f.options.Feed, f.network().Redactor().Text)
	if h.server != nil {
		h.server.Feeds[f.options.Feed] = &server.Feed{Store: f.store, Health: map[string]func() string{}}
	}
	return nil
}

// close drops errors: what is committed is safe either way.
func (h *host) close() {
	for _, engine := range h.engines {
		engine.Close()
	}
	for _, s := range h.stores {
		_ = s.Close()
	}
}

func newLogger(c *cli.Context) *slog.Logger {
	options := &slog.HandlerOptions{}
	if c.Bool("verbose") {
		options.Level = slog.LevelDebug
	} else if c.Bool("quiet") {
		options.Level = slog.LevelWarn
	}
	if c.String("log-format") == "json" {
		return slog.New(slog.NewJSONHandler(c.App.ErrWriter, options))
	}
	return slog.New(slog.NewTextHandler(c.App.ErrWriter, options))
}
