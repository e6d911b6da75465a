package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/report"
)

func sheetCommand() *cli.Command {
	return &cli.Command{
		Name:  "sheet",
		Usage: "print what to enter in Flyo: the URL, the id and the columns",
		Description: `Also says whether Flyo can read the source directly or must read it through serve.
This command makes no request.

Examples:
   flyo-import sheet
   flyo-import sheet --public-url https://feeds.example.com --format markdown`,
		Flags: []cli.Flag{
			configFlag(), publicURLFlag(), tokenFlag(), choice("format", "`FORMAT` of the sheet", "text", "markdown", "json"), langFlag(),
		},
		Action: runSheet,
	}
}

func runSheet(c *cli.Context) error {
	cfg, err := loadConfig(cmp.Or(lastConfig(c), config.DefaultFile))
	if err := cmp.Or(err, usage(checkPublicURL(c))); err != nil {
		return err
	}
	f, err := newFeed(c, cfg.WithoutCredentials())
	if err != nil {
		return err
	}
	outline, reasons, err := f.Outline(c.Context)
	if err != nil {
		return usage(err)
	}
	tokens, unset := cfg.Tokens.Get()
	serving := report.Serving{
		Reasons: reasons, PublicURL: c.String("public-url"), FilesWarning: f.FilesWarning(),
		HasToken: len(tokens) > 0 || unset != nil || c.String("token") != "",
	}
	return report.NewSheet(outline, serving).Write(c.App.Writer, c.String("format"))
}
