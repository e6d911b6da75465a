package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/connect/archive"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "print the stored rows, sorted by source_id",
		Description: `Examples:
   flyo-import export > today.json
   flyo-import export --format csv > events.csv`,
		Flags: []cli.Flag{configFlag(), storeFlag(), choice("format", "`FORMAT` of the rows", report.ExportFormats()...),
			choice("delimiter", "`CHARACTER` that separates CSV cells", ",", ";"),
			switchFlag("archive", "list the archived files and their ids instead of the rows")},
		Action: func(c *cli.Context) error {
			layout := report.Layout{Format: c.String("format"), Semicolons: c.String("delimiter") == ";"}
			if c.IsSet("delimiter") && layout.Format != "csv" {
				return usage(errors.New("--delimiter is for --format csv"))
			}
			return viewConfigured(c, func(feed *store.Feed) error {
				if c.Bool("archive") {
					entries, err := archive.List(c.Context, feed)
					if err != nil {
						return err
					}
					return report.ExportPairs(c.App.Writer, layout, [2]string{"value", "archive_id"}, entries)
				}
				mapping, err := feed.Mapping(c.Context)
				if err != nil {
					return err
				}
				var columns []string
				if mapping != nil {
					for _, field := range mapping.Fields {
						columns = append(columns, field.Name)
					}
				}
				return report.Export(c.App.Writer, layout, columns, func(visit func(id, data []byte) error) error {
					return feed.Each(c.Context, visit)
				})
			})
		},
	}
}
