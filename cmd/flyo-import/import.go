package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/host"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", ArgsUsage: "[SOURCE]",
		Usage: "store the valid rows that are new or changed",
		Description: `An import is one transaction. Invalid rows keep their stored version, and rows that
the source no longer has are kept unless you pass --prune, or the config has prune.

Examples:
   flyo-import import
   flyo-import import -c events.yaml --prune --report json=report.json`,
		Flags: slices.Concat([]cli.Flag{configFlag()}, applyFlags(),
			[]cli.Flag{forceFlag(), switchFlag("dry-run", "do what diff does")}, dryRunFlags(), outputFlags(), checkFlags(), windowFlags(), requestFlags()),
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
	f, err := loadMappedFeed(c)
	if err != nil {
		return err
	}
	h := host.New(newLogger(c), nil)
	defer h.Close()
	hosted, err := h.Add(f, false)
	if err != nil {
		return usage(err)
	}
	queued := 0
	err = checkFeed(c, f, func(w watcher) (*importer.Report, error) {
		if err := h.Open(c.Context); err != nil {
			return nil, err
		}
		report, err := hosted.Import(c.Context, w)
		if err == nil && hosted.Queue != nil {
			queued = hosted.Queue.Added()
		}
		return report, err
	})
	if queued > 0 && !c.Bool("quiet") {
		out := c.App.ErrWriter
		if c.String("format") == "text" {
			out = c.App.Writer
		}
		_, _ = fmt.Fprintf(out, "\nQueued %s. %s\n", english.Plural(queued, "job", ""), howToRunJobs(c))
	}
	return err
}
