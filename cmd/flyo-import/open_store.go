package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
)

// This file opens the store for the commands that read no source.

func configuredTarget(c *cli.Context) (feed.Target, error) {
	cfg, err := loadConfig(lastConfig(c))
	if err != nil {
		return feed.Target{}, err
	}
	target, err := feed.FindTarget(cfg, c.String("store"))
	return target, usage(err)
}

// readStore opens the store of the flags or of the config for reading.
func readStore(c *cli.Context, read func(s *store.Store, location string) error) error {
	cfg, err := loadConfig(lastConfig(c))
	if err != nil {
		return err
	}
	location, err := feed.FindStore(cfg, c.String("store"))
	if err != nil {
		return usage(err)
	}
	return withReadOnlyStore(c, location, func(s *store.Store) error { return read(s, location) })
}

// withReadOnlyStore creates nothing. Closing the store tells whether what was read is one state.
func withReadOnlyStore(c *cli.Context, location string, read func(*store.Store) error) error {
	s, err := store.OpenReadOnly(c.Context, location)
	if err != nil {
		return err
	}
	return cmp.Or(read(s), s.Close())
}

// withWritableStore gives no engine for a store that has no jobs.
func withWritableStore(c *cli.Context, location string, use func(*store.Store, *jobs.Engine) error) error {
	s, err := store.Open(c.Context, location)
	if err != nil {
		return err
	}
	engine, err := jobs.Resume(c.Context, s, newLogger(c))
	if err == nil {
		err = use(s, engine)
	}
	return cmp.Or(err, s.Close())
}

var errNoStore = errors.New("it does not exist")

// checkFeedExists names the feeds that do.
func checkFeedExists(ctx context.Context, s *store.Store, name string) (absent, err error) {
	if !s.Exists() {
		return s.Named(errNoStore), nil
	}
	names, err := s.FeedNames(ctx)
	switch {
	case err != nil || slices.Contains(names, name):
		return nil, err
	case len(names) == 0:
		return s.Named(fmt.Errorf("it has no feed %q, nor any other", name)), nil
	}
	return s.Named(fmt.Errorf("it has no feed %q; its feeds are %s", name, strings.Join(names, ", "))), nil
}

// viewConfigured reads a feed that does not exist as an empty one, and says so on stderr.
func viewConfigured(c *cli.Context, read func(*store.Feed) error) error {
	t, err := configuredTarget(c)
	if err != nil {
		return err
	}
	return withReadOnlyStore(c, t.Store, func(s *store.Store) error {
		absent, err := checkFeedExists(c.Context, s, t.Feed)
		if err != nil {
			return err
		}
		if absent != nil {
			warn(c, absent.Error())
		}
		return s.View(c.Context, t.Feed, read)
	})
}
