package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/host"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", ArgsUsage: "[SOURCE]",
		Usage: "store the valid rows that are new or changed",
		Description: `An import is one transaction. If a row is invalid, its stored version is kept.
Rows that the source no longer has are kept too, unless you pass --prune or set prune in the config.

Examples:
   flyo-import import
   flyo-import import -c events.yaml --prune --report json=report.json`,
		Flags: slices.Concat([]cli.Flag{configsFlag()}, applyFlags(),
			[]cli.Flag{forceFlag(), switchFlag("dry-run", "do what diff does")}, dryRunFlags(),
			outputFlags(), checkFlags(), cacheFlags(), windowFlags(), requestFlags()),
		Action: runImport,
	}
}

func runImport(c *cli.Context) error {
	if c.Bool("dry-run") {
		return runDiff(c)
	}
	if c.IsSet("against") || c.Bool("exit-code") {
		return usage(errors.New("--against and --exit-code are for diff, or import --dry-run"))
	}
	var imported []*host.Feed
	var stores host.Stores
	err := checkFeeds(c, func(f *feed.Feed) (work, error) {
		h := host.New(newLogger(c), nil, &stores) // one for each feed, so that a store that fails stops no other
		hosted, err := h.Add(f, false)
		imported = append(imported, hosted)
		return func(w watcher) (*importer.Report, error) {
			defer h.Close()
			if err := h.Open(c.Context); err != nil {
				return nil, err
			}
			return hosted.Import(c.Context, w)
		}, errors.Join(f.CheckImport(), err)
	})
	if hasReport := err == nil || errors.As(err, new(exit)); hasReport && !c.Bool("quiet") {
		mentionJobs(c, imported)
	}
	return err
}

func mentionJobs(c *cli.Context, imported []*host.Feed) {
	out := c.App.ErrWriter
	if c.String("format") == "text" {
		out = c.App.Writer
	}
	for _, f := range imported {
		if f.Queue != nil && f.Queue.Added() > 0 {
			_, _ = fmt.Fprintf(out, "\nQueued %s. %s\n", english.Plural(f.Queue.Added(), "job", ""), howToRunJobs(c, f.Config().Path))
		}
	}
}
