package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/store"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", ArgsUsage: "[SOURCE]",
		Usage: "show what import would do, and change nothing",
		Description: `Reads the source and compares it with the store, or with a JSON export (--against).

Examples:
   flyo-import diff
   flyo-import diff --against yesterday.json --exit-code`,
		Flags: slices.Concat([]cli.Flag{configsFlag(), forceFlag()},
			dryRunFlags(), applyFlags(), outputFlags(), checkFlags(), cacheFlags(), windowFlags(), requestFlags()),
		Action: runDiff,
	}
}

func forceFlag() cli.Flag {
	return switchFlag("force", "store the rows even if a guard, such as field-vanished, would stop the import")
}

func dryRunFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag("against", "", "in a dry run, compare with this JSON export `FILE` instead of the store"),
		switchFlag("exit-code", "in a dry run, exit 4 if rows would be inserted, updated or deleted, and nothing fails"),
	}
}

func runDiff(c *cli.Context) error {
	return checkFeeds(c, func(f *feed.Feed) (work, error) {
		if err := f.CheckImport(); err != nil {
			return nil, err
		}
		if path := c.String("against"); path != "" {
			return planDiffAgainst(c.Context, f, path)
		}
		return planDiff(c.Context, f)
	})
}

func planDiff(ctx context.Context, f *feed.Feed) (work, error) {
	target, err := f.Target()
	return func(w watcher) (report *importer.Report, err error) {
		err = view(ctx, target, func(stored *store.Feed) (err error) {
			report, err = f.WithProgress(w).Diff(ctx, stored)
			return err
		})
		return report, err
	}, err
}

func planDiffAgainst(ctx context.Context, f *feed.Feed, path string) (work, error) {
	export, err := readExport(path)
	if err != nil {
		return nil, fmt.Errorf("--against %s: %w", path, err)
	}
	return func(w watcher) (*importer.Report, error) { return f.WithProgress(w).DiffAgainst(ctx, export) }, nil
}

func readExport(path string) (*importer.MemoryStore, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return importer.ReadExport(config.AsText(file))
}

// view reads a feed without creating or changing anything.
func view(ctx context.Context, t feed.Target, read func(*store.Feed) error) error {
	s, err := store.OpenReadOnly(ctx, t.Store)
	if err != nil {
		return err
	}
	return cmp.Or(s.View(ctx, t.Feed, read), s.Close())
}
