package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/validate"
)

// A watcher is told of a run's progress. It may be nil.
type watcher = func(importer.Progress)

// A work makes the report of one feed.
type work func(watcher) (*importer.Report, error)

// A task is a feed, and what the command does with it.
type task struct {
	*feed.Feed
	work work
}

// checkFeeds plans the work of every feed, so that a wrong config stops all before any request.
// It then does the work, writes the reports, and chooses the exit code.
func checkFeeds(c *cli.Context, plan func(*feed.Feed) (work, error)) error {
	if c.String("examples") == "all" && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15) // the report is nearly all of the heap, and it only grows
	}
	shared := sharing{limits: &httpx.Limits{}}
	if cache, err := openCache(c); err != nil {
		return err
	} else if cache != nil {
		shared.cache = cache
		defer saveCache(c, cache)
	}
	var tasks []task
	inputs := []string{c.String("store")}
	err := eachFeed(c, shared, func(f *feed.Feed) error {
		planned, planErr := plan(f)
		location, err := f.Location()
		configuredStore, _ := f.Config().Store.Get()
		inputs = append(inputs, f.Config().Path, location, configuredStore, f.Config().DefaultStore())
		tasks = append(tasks, task{f, planned})
		return errors.Join(err, planErr)
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return strings.Compare(a.Name(), b.Name()) })
	if err := checkBaselineNames(c, tasks); err != nil {
		return usage(err)
	}
	out, err := readOutput(c, inputs...)
	if err != nil {
		return err
	}
	if hasManyConfigs(c) {
		return checkMany(c, tasks, out)
	}
	return checkOne(c, tasks[0], out)
}

func (t task) run(c *cli.Context) (*importer.Report, error) {
	show, stop := showProgress(c)
	defer stop()
	return t.work(show)
}

func checkOne(c *cli.Context, t task, out *output) error {
	result, err := t.run(c)
	if err != nil {
		return err
	}
	if err := out.write(oneReport(result), newBaseline(c, []task{t})); err != nil {
		return err
	}
	return exitFor(c, result)
}

// So many feeds of one command are read at a time.
const feedsAtOnce = 8

func runSideBySide(c *cli.Context, tasks []task) ([]*importer.Report, []error) {
	show, stop := showProgress(c)
	defer stop()
	reports, errs := make([]*importer.Report, len(tasks)), make([]error, len(tasks))
	watchers := sumProgress(show, len(tasks))
	var running errgroup.Group
	running.SetLimit(feedsAtOnce)
	for i, t := range tasks {
		running.Go(func() error {
			reports[i], errs[i] = t.work(watchers[i])
			return nil
		})
	}
	_ = running.Wait() // one feed's error stops no other
	return reports, errs
}

func checkMany(c *cli.Context, tasks []task, out *output) error {
	many := report.Many{Command: commandName(c), Lang: validate.Lang(c.String("lang"))}
	var results []*importer.Report
	var checked []task
	var failures []error
	reports, errs := runSideBySide(c, tasks)
	if c.Err() != nil {
		return c.Err()
	}
	for i, t := range tasks {
		result, err := reports[i], errs[i]
		if err == nil {
			results, checked = append(results, result), append(checked, t)
		} else {
			result = nil
			failures = append(failures, fmt.Errorf("%s: %w", t.Config().Path, err))
		}
		many.Feeds = append(many.Feeds, report.Member{Name: t.Name(), Config: t.Config().Path, Report: result, Err: err})
	}
	if err := errors.Join(append(failures, out.write(manyReports(many), newBaseline(c, checked)))...); err != nil {
		return err
	}
	return exitFor(c, results...)
}

// commandName is the one in the reports.
func commandName(c *cli.Context) string {
	if c.Bool("dry-run") {
		return "diff"
	}
	return c.Command.Name
}

func exitFor(c *cli.Context, results ...*importer.Report) error {
	hasFailed := func(r *importer.Report) bool { return !r.OK }
	hasChanges := func(r *importer.Report) bool { return r.Diff.Insert+r.Diff.Update+r.Diff.Pruned > 0 }
	switch {
	case slices.ContainsFunc(results, hasFailed):
		return exit(exitFindings)
	case c.Bool("exit-code") && slices.ContainsFunc(results, hasChanges):
		return exit(exitChanges)
	}
	return nil
}
