package main

import (
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/connect/archive"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "print the stored rows, by source_id",
		Description: `Examples:
   flyo-import export > today.json
   flyo-import export --format csv > events.csv`,
		Flags: []cli.Flag{configFlag(), storeFlag(), choice("format", "`FORMAT` of the rows", report.ExportFormats()...),
			switchFlag("archive", "print the archived files with their ids instead")},
		Action: func(c *cli.Context) error {
			return viewConfigured(c, func(feed *store.Feed) error {
				if c.Bool("archive") {
					entries, err := archive.List(c.Context, feed)
					if err != nil {
						return err
					}
					return report.ExportPairs(c.App.Writer, c.String("format"), [2]string{"value", "archive_id"}, entries)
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
				return report.Export(c.App.Writer, c.String("format"), columns, func(visit func(id, data []byte) error) error {
					return feed.Each(c.Context, visit)
				})
			})
		},
	}
}

func viewConfigured(c *cli.Context, read func(*store.Feed) error) error {
	t, err := configuredTarget(c)
	if err != nil {
		return err
	}
	return view(c.Context, t, read)
}
