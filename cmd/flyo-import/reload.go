package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/host"
	"github.com/flyo-import/flyo-import/internal/server"
)

// A loader reads the configs of serve, at its start and whenever they change.
type loader struct {
	c      *cli.Context
	log    *slog.Logger
	stores host.Stores
	relay  host.Relay

	others []string // the scripts and certificates that the configs name
	loaded string   // the state of all files when they were last read
}

// load touches no store.
func (l *loader) load() (h *host.Host, names []string, err error) {
	c := l.c
	web := &server.Server{
		Feeds: map[string]*server.Feed{}, PublicURL: c.String("public-url"), Log: l.log,
		Token: c.String("token"), AdminToken: strings.TrimSpace(c.String("admin-token")),
	}
	h = host.New(l.log, web, &l.stores)
	// Each state is taken before the file is read, so that no change is missed.
	l.others, l.loaded = nil, stateOf(l.configs())
	paths := map[string]string{}
	err = eachFeed(c, sharing{}, func(f *feed.Feed) error {
		if f.Config().Path == "" {
			return fmt.Errorf("cannot read the config: there is no %s; name one with -c", config.DefaultFile)
		}
		if first, isTaken := paths[f.Name()]; isTaken {
			return fmt.Errorf("%s and %s both name their feed %q", first, f.Config().Path, f.Name())
		}
		paths[f.Name()] = f.Config().Path
		names = append(names, f.Name())
		others := f.Config().OtherFiles()
		l.others = append(l.others, others...)
		l.loaded += stateOf(others)
		_, err := h.Add(f, true)
		return errors.Join(err, checkTokens(c, f))
	})
	return h, names, err
}

func (l *loader) start(ctx context.Context, h *host.Host) error {
	if err := h.Open(ctx); err != nil {
		h.Close()
		return err
	}
	l.relay.Replace(ctx, h)
	return nil
}

func (l *loader) configs() []string {
	paths, _ := configPaths(l.c) // load reports the error
	if len(paths) == 1 && paths[0] == "" {
		return []string{config.DefaultFile}
	}
	return paths
}

// stateOf is equal for files that have not changed.
func stateOf(paths []string) string {
	var state strings.Builder
	for _, path := range paths {
		state.WriteString(path)
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&state, "", info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	return state.String()
}

const (
	lookEvery       = time.Second
	retryStoreEvery = 30 * time.Second
)

// watch reloads until ctx ends. It waits until changed files are the same at two looks, since an editor may be halfway.
func (l *loader) watch(ctx context.Context, hangups <-chan os.Signal) {
	looks := time.NewTicker(lookEvery)
	defer looks.Stop()
	var retry <-chan time.Time
	for lastSeen := l.loaded; ; {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		case <-retry:
		case <-looks.C:
			before := lastSeen
			lastSeen = stateOf(slices.Concat(l.configs(), l.others))
			if lastSeen == l.loaded || lastSeen != before {
				continue
			}
		}
		retry = nil
		if err := l.reload(ctx); err != nil && !errors.As(err, &usageError{}) {
			retry = time.After(retryStoreEvery)
		}
	}
}

func (l *loader) reload(ctx context.Context) error {
	h, names, err := l.load()
	if err == nil {
		err = l.start(ctx, h)
	}
	if err != nil {
		l.log.Error("the changed configs are not in use, and all goes on as before", "error", err)
		l.relay.Refuse(err.Error())
		return err
	}
	l.log.Info("reloaded", "feeds", names)
	return nil
}
