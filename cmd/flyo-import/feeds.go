package main

import (
	"cmp"
	"database/sql"
	"errors"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

func feedsCommand() *cli.Command {
	return &cli.Command{
		Name:  "feeds",
		Usage: "list the feeds of a store, or rename or remove one",
		Description: `This command works without a config.

Examples:
   flyo-import feeds
   flyo-import feeds --store flyo.db --format json`,
		Flags:  []cli.Flag{configFlag(), storeFlag(), choice("format", "`FORMAT` of the list", "text", "json")},
		Action: listFeeds,
		Subcommands: []*cli.Command{{
			Name: "rename", ArgsUsage: "OLD NEW", Usage: "rename a feed; it keeps its rows, history and jobs",
			Description: "Also change the name in the feed's config.\n\nExample:\n   flyo-import feeds rename events shows",
			Flags:       []cli.Flag{configFlag(), storeFlag()}, Action: renameFeed,
		}, {
			Name: "remove", ArgsUsage: "NAME", Usage: "delete a feed and all of its data from the store",
			Description: "Without --yes, it only shows a preview.\n\nExample:\n   flyo-import feeds remove events --yes",
			Flags:       []cli.Flag{configFlag(), storeFlag(), switchFlag("yes", "confirm the deletion")}, Action: removeFeed,
		}},
	}
}

func listFeeds(c *cli.Context) error {
	return readStore(c, func(s *store.Store, _ string) error {
		feeds, err := s.Feeds(c.Context)
		if !s.Exists() {
			warn(c, s.Named(errNoStore).Error())
		}
		switch {
		case err != nil:
			return err
		case c.String("format") == "json":
			return report.JSON(c.App.Writer, feeds)
		case len(feeds) == 0:
			return say(c, "No feeds.\n")
		}
		rows := [][]string{{"FEED", "ROWS", "LAST IMPORT (UTC)"}}
		for _, f := range feeds {
			last := "never"
			if f.LastImport != nil {
				last = plainTime(*f.LastImport)
			}
			rows = append(rows, []string{f.Feed, humanize.Comma(int64(f.Rows)), last})
		}
		return say(c, "%s", report.Table(rows))
	})
}

// changeFeed opens the store for writing only if it has the feed. queue is nil if the store has no jobs.
func changeFeed(c *cli.Context, name string, change func(s *store.Store, queue *jobs.Queue) error) error {
	return readStore(c, func(s *store.Store, location string) error {
		if absent, err := checkFeedExists(c.Context, s, name); err != nil || absent != nil {
			return cmp.Or(err, usage(absent))
		}
		return withWritableStore(c, location, func(s *store.Store, engine *jobs.Engine) error {
			return change(s, queueOf(engine, name))
		})
	})
}

func renameFeed(c *cli.Context) error {
	name, to := c.Args().Get(0), c.Args().Get(1)
	if name == "" || to == "" {
		return usage(errors.New("name the feed and its new name: flyo-import feeds rename OLD NEW"))
	}
	return changeFeed(c, name, func(s *store.Store, queue *jobs.Queue) error {
		err := s.Rename(c.Context, name, to, func(tx *sql.Tx) error { return queue.MoveTo(c.Context, tx, to) })
		if errors.Is(err, store.ErrNameTaken) {
			return usage(err)
		} else if err != nil {
			return err
		}
		return say(c, "The feed %q is now %q. Change the name in its config too, and its URL in Flyo if it is served.\n", name, to)
	})
}

func removeFeed(c *cli.Context) error {
	name := c.Args().First()
	if name == "" {
		return usage(errors.New("name the feed: flyo-import feeds remove NAME"))
	}
	if !c.Bool("yes") {
		return readStore(c, func(s *store.Store, _ string) error { return showRemoval(c, s, name) })
	}
	return changeFeed(c, name, func(s *store.Store, queue *jobs.Queue) error {
		if err := s.Remove(c.Context, name, func(tx *sql.Tx) error { return queue.Clear(c.Context, tx) }); err != nil {
			return err
		}
		return say(c, "The feed %q is removed. Copies in an archive are still there.\n", name)
	})
}

var holdingNames = [][2]string{
	{"rows", "rows"}, {"runs", "runs"}, {"history", "entries of the history"}, {"files", "records of archived files"},
	{"batches", "Flowlyze batches"}, {"inbox", "messages in the inbox"}, {"outbox", "messages in the outbox"}, {"jobs", "unfinished jobs"},
}

func showRemoval(c *cli.Context, s *store.Store, name string) error {
	if absent, err := checkFeedExists(c.Context, s, name); err != nil || absent != nil {
		return cmp.Or(err, usage(absent))
	}
	tallies, err := jobs.Tallies(c.Context, s)
	if err != nil {
		return err
	}
	return s.View(c.Context, name, func(f *store.Feed) error {
		holdings, err := f.Holdings(c.Context)
		if err != nil {
			return err
		}
		holdings["jobs"] = tallies[name].Pending + tallies[name].Failed
		var rows [][]string
		for _, names := range holdingNames {
			if count := holdings[names[0]]; count > 0 || names[0] == "rows" {
				rows = append(rows, []string{"", names[1], humanize.Comma(int64(count))})
			}
		}
		err = say(c, "Removing the feed %q would delete:\n%s", name, report.Table(rows))
		return cmp.Or(err, usage(errors.New("nothing was removed; add --yes to do it")))
	})
}
