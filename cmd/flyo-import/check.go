package main

import (
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/feed"
)

// A watcher is told of a run's progress. It may be nil.
type watcher = func(importer.Progress)

// checkFeed shows progress while work makes the report, writes it, and chooses the exit code.
func checkFeed(c *cli.Context, f *feed.Feed, work func(watcher) (*importer.Report, error)) error {
	location, err := f.Location()
	if err != nil {
		return usage(err)
	}
	configuredStore, _ := f.Config().Store.Get()
	out, err := readOutput(c, f.Config().Path, location, c.String("store"), configuredStore, f.Config().DefaultStore())
	if err != nil {
		return err
	}
	show, stop := showProgress(c)
	report, err := work(show)
	stop()
	if err != nil {
		return err
	}
	if err := out.write(report, f.Recorded()); err != nil {
		return err
	}
	switch {
	case !report.OK:
		return exit(exitFindings)
	case c.Bool("exit-code") && report.Diff.Insert+report.Diff.Update > 0:
		return exit(exitChanges)
	}
	return nil
}
