package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/store"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", ArgsUsage: "[SOURCE]",
		Usage: "show what import would do, and change nothing",
		Description: `Examples:
   flyo-import diff
   flyo-import diff --against yesterday.json --exit-code`,
		Flags:  slices.Concat([]cli.Flag{configFlag()}, dryRunFlags(), applyFlags(), outputFlags(), checkFlags(), windowFlags(), requestFlags()),
		Action: runDiff,
	}
}

func dryRunFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag("against", "", "in a dry run, compare with this JSON export `FILE` instead of the store"),
		switchFlag("exit-code", "in a dry run, exit 4 if there are inserts or updates and nothing fails"),
	}
}

func runDiff(c *cli.Context) error {
	f, err := feedWithSource(c)
	if err != nil {
		return err
	}
	if path := c.String("against"); path != "" {
		export, err := readExport(path)
		if err != nil {
			return usage(fmt.Errorf("--against %s: %w", path, err))
		}
		return f.check(func() (*importer.Report, error) { return importer.Diff(c.Context, f.source, export, f.options) })
	}
	t, err := findTarget(c, f.config)
	if err != nil {
		return err
	}
	return f.check(func() (report *importer.Report, err error) {
		err = view(c.Context, t, func(feed *store.Feed) error {
			source, _, err := f.resume(c.Context, feed)
			if err == nil {
				report, err = importer.Diff(c.Context, source, feed, f.options)
			}
			return err
		})
		return report, err
	})
}

func readExport(path string) (*importer.MemoryStore, error) {
	data, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	return importer.ReadExport(bytes.NewReader(data))
}

// view reads a feed without creating or changing anything.
func view(ctx context.Context, t target, read func(*store.Feed) error) error {
	s, err := store.OpenReadOnly(ctx, t.store)
	if err != nil {
		return err
	}
	return cmp.Or(s.View(ctx, t.feed, read), s.Close())
}
