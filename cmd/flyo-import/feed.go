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
	const advice = "If the provider allows it, --parallel 8 or source.parallel is faster."
	warn(c, fmt.Sprintf("%s waited %s for its pages, one after the other. %s", feed, waited.Round(time.Second), advice))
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
