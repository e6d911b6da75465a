package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/report"
)

func previewCommand() *cli.Command {
	return &cli.Command{
		Name: "preview", ArgsUsage: "[SOURCE]",
		Usage: "show a few rows as the source sends them and as they would be stored",
		Description: `Use preview to try out a mapping. It stops reading once it has the rows, and does not use a store.
It exits 1 if one of the rows shown is invalid, or if it finds no row.

Examples:
   flyo-import preview
   flyo-import preview --id evt-23 --format json`,
		Flags: slices.Concat([]cli.Flag{
			configFlag(), valueFlag("rows", "5", "show the first `N` rows"), valueFlag("id", "", "show the row with this `ID`"),
			choice("format", "`FORMAT` of the rows", "text", "json"), filesFlag(), langFlag(),
		}, windowFlags(), requestFlags()),
		Action: runPreview,
	}
}

func runPreview(c *cli.Context) error {
	selection := importer.Selection{Rows: 5, ID: c.String("id")}
	flags := flagReader{Context: c}
	flags.count("rows", "a number from 1", &selection.Rows)
	if flags.err == nil && selection.Rows == 0 {
		return usage(errors.New(`--rows takes a number from 1, not "0"`))
	}
	if flags.err != nil {
		return flags.err
	}
	f, err := loadFeed(c, lastConfig(c))
	if err != nil {
		return err
	}
	if _, err := f.Location(); err != nil {
		return usage(err)
	}

	show, stop := showProgress(c)
	rows, read, err := f.WithProgress(show).Preview(c.Context, selection)
	stop()
	if err != nil {
		return err
	}
	preview := report.Preview{Rows: rows, Read: read, ID: selection.ID}
	if c.String("format") == "json" {
		err = report.JSON(c.App.Writer, rows)
	} else {
		err = say(c, "%s", preview.Text(wantsColour(c.App.Writer)))
	}
	_, _ = c.App.ErrWriter.Write(preview.Trouble(wantsColour(c.App.ErrWriter)))
	if err == nil && !preview.OK() {
		return exit(exitFindings)
	}
	return err
}
