package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/internal/suggest"
	"github.com/flyo-import/flyo-import/validate"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name: "history", ArgsUsage: "ID",
		Usage: "list the changes to one record, newest first",
		Description: `ID is the record's source_id. The config key "history" sets how long entries are kept.

Examples:
   flyo-import history evt-23
   flyo-import history evt-23 --format json`,
		Flags:  []cli.Flag{configFlag(), storeFlag(), choice("format", "`FORMAT` of the entries", "text", "json"), langFlag()},
		Action: runHistory,
	}
}

func runHistory(c *cli.Context) error {
	id := c.Args().First()
	if id == "" {
		return usage(errors.New("name a record: flyo-import history ID"))
	}
	return viewConfigured(c, func(feed *store.Feed) error {
		entries, err := feed.History(c.Context, id)
		if err == nil && len(entries) == 0 {
			err = explainNoHistory(c, feed, id)
		}
		switch {
		case err != nil:
			return err
		case c.String("format") == "json":
			return report.JSON(c.App.Writer, entries)
		}
		return say(c, "%s", report.History(entries, validate.Lang(c.String("lang")), wantsColour(c.App.Writer)))
	})
}

func explainNoHistory(c *cli.Context, feed *store.Feed, id string) error {
	isKnown, nearest := false, suggest.Shortlist{Word: id, Size: 5}
	err := feed.EachID(c.Context, func(other []byte) {
		isKnown = isKnown || string(other) == id
		nearest.Add(string(other))
	})
	message := fmt.Sprintf("This feed has no record %q.", id)
	switch ids := nearest.Words(); {
	case err != nil:
		return err
	case isKnown:
		message = fmt.Sprintf("The record %q has no entries. ", id) +
			"Either the history is off, or nothing has happened to it since the history began."
	case len(ids) > 0:
		for i := range ids {
			ids[i] = strconv.Quote(ids[i])
		}
		message += " The nearest ids are " + strings.Join(ids, ", ") + "."
	}
	_, _ = fmt.Fprintln(c.App.ErrWriter, report.Printable(message))
	return nil
}
