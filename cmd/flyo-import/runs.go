package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

func runsCommand() *cli.Command {
	return &cli.Command{
		Name: "runs", ArgsUsage: "[ID]",
		Usage: "list past imports, or show the report of one",
		Description: fmt.Sprintf(`The store keeps the newest %d runs of each feed, including failed ones.
Without an ID, --format must be text or json.

Examples:
   flyo-import runs
   flyo-import runs 1 --format html > run.html`, store.KeptRuns),
		Flags: []cli.Flag{configFlag(), storeFlag(), choice("format", "`FORMAT` of the output", report.Formats()...)},
		Action: func(c *cli.Context) error {
			if format := c.String("format"); !c.Args().Present() && format != "text" && format != "json" {
				return usage(errors.New("the list of runs is text or json; the other formats need a run's ID"))
			}
			return viewConfigured(c, func(feed *store.Feed) error {
				runs, err := feed.Runs(c.Context)
				switch {
				case err != nil:
					return err
				case c.Args().Present():
					return showRun(c, feed, runs)
				case c.String("format") == "json":
					return report.JSON(c.App.Writer, runs)
				}
				_, err = c.App.Writer.Write(listRuns(runs))
				return err
			})
		},
	}
}

func listRuns(runs []store.Run) []byte {
	if len(runs) == 0 {
		return []byte("No imports yet.\n")
	}
	rows := [][]string{{"ID", "STARTED (UTC)", "TOOK", "BY", "STATUS", "RESULT"}}
	for _, run := range runs {
		took := ""
		if duration, hasEnded := run.Took(); hasEnded {
			took = duration.String()
		}
		rows = append(rows, []string{strconv.FormatInt(run.ID, 10), plainTime(run.StartedAt), took, run.Origin, run.Status, describeRun(run)})
	}
	return report.Table(rows)
}

func describeRun(run store.Run) string {
	if run.Diff == nil {
		return run.Error
	}
	return report.Outcome(*run.Source, *run.Rows, *run.Diff)
}

func showRun(c *cli.Context, feed *store.Feed, runs []store.Run) error {
	i := slices.IndexFunc(runs, func(run store.Run) bool { return strconv.FormatInt(run.ID, 10) == c.Args().First() })
	if i < 0 {
		return usage(fmt.Errorf("this feed has no run %q; flyo-import runs lists them", c.Args().First()))
	}
	stored, err := feed.Report(c.Context, runs[i].ID)
	switch {
	case err != nil:
		return err
	case stored == nil && c.String("format") == "json":
		return report.JSON(c.App.Writer, runs[i])
	case stored == nil:
		_, err := c.App.Writer.Write(append(listRuns(runs[i:i+1]), "This run has no report.\n"...))
		return err
	}
	out, err := readOutput(c)
	if err != nil {
		return err
	}
	return out.write(oneReport(stored), nil)
}
