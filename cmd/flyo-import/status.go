package main

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/health"
	"github.com/flyo-import/flyo-import/internal/host"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show whether each feed is up to date; exit 1 if one is failing or stale",
		Description: `This command only reads the stores. It makes no request and changes nothing.

Examples:
   flyo-import status
   flyo-import status -c feeds --format json`,
		Flags:  []cli.Flag{configsFlag(), storeFlag(), choice("format", "`FORMAT` of the list", "text", "json")},
		Action: runStatus,
	}
}

func runStatus(c *cli.Context) error {
	var locations []string
	byStore := map[string][]*health.Feed{}
	err := eachConfig(c, func(cfg *config.Config) error {
		target, targetErr := feed.FindTarget(cfg, c.String("store"))
		watched, err := host.Watch(cfg, target.Feed)
		if byStore[target.Store] == nil {
			locations = append(locations, target.Store)
		}
		byStore[target.Store] = append(byStore[target.Store], watched)
		return errors.Join(targetErr, err)
	})
	if err != nil {
		return err
	}
	var statuses []health.Status
	for _, location := range locations {
		statuses = append(statuses, checkStore(c, location, byStore[location])...)
	}
	if c.Err() != nil {
		return c.Err()
	}
	slices.SortStableFunc(statuses, func(a, b health.Status) int { return strings.Compare(a.Feed, b.Feed) })
	if c.String("format") == "json" {
		err = report.JSON(c.App.Writer, statuses)
	} else {
		_, err = c.App.Writer.Write(statusTable(statuses))
	}
	return cmp.Or(err, exitForStatus(statuses))
}

func checkStore(c *cli.Context, location string, feeds []*health.Feed) (statuses []health.Status) {
	s, err := store.OpenReadOnly(c.Context, location)
	if err != nil {
		for _, f := range feeds {
			statuses = append(statuses, health.Unreadable(f.Name, err))
		}
		return statuses
	}
	defer func() { _ = s.Close() }()
	for _, f := range feeds {
		f.Store = s
	}
	return health.Check(c.Context, feeds, 1)
}

func exitForStatus(statuses []health.Status) error {
	switch {
	case slices.ContainsFunc(statuses, func(s health.Status) bool { return s.Unreadable }):
		return exit(exitFailure)
	case slices.ContainsFunc(statuses, func(s health.Status) bool { return s.State.IsDown() }):
		return exit(exitFindings)
	}
	return nil
}

func statusTable(statuses []health.Status) []byte {
	rows := [][]string{{"FEED", "STATE", "ROWS", "LAST COMPLETE (UTC)", "FAILED JOBS", "CAUSE"}}
	for _, s := range statuses {
		row := []string{s.Feed, string(s.State), humanize.Comma(int64(s.Rows)), "never", strconv.Itoa(s.FailedJobs), ""}
		if s.LastSuccess != nil {
			row[3] = plainTime(*s.LastSuccess)
		}
		if s.Unreadable {
			row[2], row[3], row[4] = "?", "?", "?"
		}
		if s.Error != nil {
			row[5] = *s.Error
		}
		rows = append(rows, row)
	}
	return report.Table(rows)
}
