package main

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
)

func storeCommand() *cli.Command {
	const examples = `Examples:
   flyo-import store copy backup.db
   flyo-import store copy postgres://flyo@db.example.com/flyo`
	return &cli.Command{
		Name: "store", Usage: "copy the store, as a backup or to move it", Description: examples,
		Subcommands: []*cli.Command{{
			Name: "copy", ArgsUsage: "DEST", Usage: "copy all feeds to a new SQLite file or an empty PostgreSQL schema",
			Description: "The copy is consistent even if the store is in use. The original is not changed.\n\n" + examples,
			Flags:       []cli.Flag{configFlag(), storeFlag()}, Action: copyStore,
		}},
	}
}

func copyStore(c *cli.Context) error {
	destination := c.Args().First()
	if destination == "" {
		return usage(errors.New("name where the copy goes: flyo-import store copy DEST"))
	}
	if err := feed.CheckStore(destination); err != nil {
		return usage(err)
	}
	copiedJobs := 0
	err := readStore(c, func(s *store.Store, _ string) error {
		if !s.Exists() {
			return usage(s.Named(errNoStore))
		}
		engine, err := jobs.New(c.Context, s, newLogger(c))
		if err != nil {
			return err
		}
		carry, err := engine.Carrier(c.Context, &copiedJobs)
		if err != nil {
			return err
		}
		return s.CopyTo(c.Context, destination, carry)
	})
	if errors.Is(err, store.ErrNotEmpty) {
		return usage(err)
	} else if err != nil {
		return err
	}
	return withWritableStore(c, destination, func(s *store.Store, _ *jobs.Engine) error { return describeCopy(c, s, destination, copiedJobs) })
}

func describeCopy(c *cli.Context, s *store.Store, location string, copiedJobs int) error {
	feeds, err := s.Feeds(c.Context)
	if err != nil {
		return err
	}
	rows := 0
	for _, f := range feeds {
		rows += f.Rows
	}
	text := fmt.Sprintf("Copied %s with %s to %s.\n",
		english.Plural(len(feeds), "feed", ""), english.Plural(rows, "row", ""), httpx.MaskURL(location))
	if copiedJobs > 0 {
		text += fmt.Sprintf("Both stores now have %s, so work the jobs of only one.\n", english.Plural(copiedJobs, "unfinished job", ""))
	}
	return say(c, "%s", text)
}
