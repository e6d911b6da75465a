package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/store"
)

// loadFeed returns the feed of a config file under the command's flags.
func loadFeed(c *cli.Context, path string) (*feed.Feed, error) {
	cfg, err := loadConfig(path)
	if err != nil {
		return nil, err
	}
	return newFeed(c, cfg)
}

func newFeed(c *cli.Context, cfg *config.Config) (*feed.Feed, error) {
	overrides, err := readOverrides(c)
	if err != nil {
		return nil, err
	}
	f, err := feed.New(cfg, overrides)
	return f, usage(err)
}

func configuredTarget(c *cli.Context) (feed.Target, error) {
	cfg, err := loadConfig(lastConfig(c))
	if err != nil {
		return feed.Target{}, err
	}
	target, err := feed.FindTarget(cfg, c.String("store"))
	return target, usage(err)
}

func readOverrides(c *cli.Context) (feed.Overrides, error) {
	options, optionsErr := readOptions(c)
	header, headerErr := readHeaders(c)
	overrides := feed.Overrides{
		Command: c.Command.Name, Options: options, Source: strings.TrimSpace(c.Args().First()), Header: header, Store: c.String("store"),
		HasTimeout: c.IsSet("timeout"), HasMaxPageSize: c.IsSet("max-page-size"),
		HasPrune: c.IsSet("prune"), HasPruneLimit: c.IsSet("prune-limit"),
		Stdin:   func() io.ReadCloser { return interruptible(c.Context, c.App.Reader) },
		OnPause: func(host string, wait time.Duration) { announcePause(c, host, wait) },
	}
	overrides.OnSlowRead = func(name string, waited time.Duration) { suggestParallel(c, name, waited) }
	flags := flagReader{Context: c}
	flags.parse("parallel", fmt.Sprint("a number from 1 to ", importer.MaxParallel), func(value string) bool {
		overrides.Parallel, _ = strconv.Atoi(value)
		return 1 <= overrides.Parallel && overrides.Parallel <= importer.MaxParallel
	})
	flags.duration("wait", &overrides.Wait)
	flags.instant("from", &overrides.From)
	flags.instant("to", &overrides.To)
	return overrides, cmp.Or(optionsErr, headerErr, flags.err)
}

func suggestParallel(c *cli.Context, feed string, waited time.Duration) {
	if waited <= 10*time.Second || c.Bool("quiet") || c.Command.Name == "serve" {
		return
	}
	warn(c, fmt.Sprintf("%s waited %s for its pages, one after the other. If the provider allows it, --parallel 8 or source.parallel is faster.",
		feed, waited.Round(time.Second)))
}

func readHeaders(c *cli.Context) (http.Header, error) {
	header := http.Header{}
	for _, line := range c.StringSlice("header") {
		name, value, found := strings.Cut(line, ":")
		if !found {
			return nil, usage(errors.New("-H takes 'Name: value', with a colon"))
		}
		if err := config.AddHeader(header, name, value); err != nil {
			return nil, usage(fmt.Errorf("-H: %w", err))
		}
	}
	return header, nil
}

// interruptible lets Ctrl-C end a read that would otherwise wait for input for ever.
func interruptible(ctx context.Context, in io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}

// viewConfigured reads a feed that does not exist as an empty one, and says so on stderr.
func viewConfigured(c *cli.Context, read func(*store.Feed) error) error {
	t, err := configuredTarget(c)
	if err != nil {
		return err
	}
	s, err := store.OpenReadOnly(c.Context, t.Store)
	if err != nil {
		return err
	}
	absent, err := checkFeedExists(c.Context, s, t.Feed)
	if absent != nil {
		warn(c, absent.Error())
	}
	if err == nil {
		err = s.View(c.Context, t.Feed, read)
	}
	return cmp.Or(err, s.Close())
}
