package main

import (
	"github.com/urfave/cli/v2"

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
		Flags: []cli.Flag{configFlag(), storeFlag(), choice("format", "`FORMAT` of the rows", report.ExportFormats()...)},
		Action: func(c *cli.Context) error {
			return viewConfigured(c, func(feed *store.Feed) error {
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
