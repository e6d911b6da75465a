package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/store"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", ArgsUsage: "[SOURCE]",
		Usage: "store the valid rows that are new or changed",
		Description: `An import is one transaction. Invalid rows keep their stored version, and rows that
the source no longer has are kept unless you pass --prune.

Examples:
   flyo-import import
   flyo-import import -c events.yaml --prune --report json=report.json`,
		Flags: slices.Concat([]cli.Flag{configFlag()}, applyFlags(),
			[]cli.Flag{switchFlag("dry-run", "do what diff does")}, dryRunFlags(), outputFlags(), checkFlags(), requestFlags()),
		Action: runImport,
	}
}

func runImport(c *cli.Context) error {
	if c.Bool("dry-run") {
		return runDiff(c)
	} else if c.IsSet("against") || c.Bool("exit-code") {
		return usage(errors.New("--against and --exit-code are for diff, or import --dry-run"))
	}
	k, err := newCheck(c)
	if err != nil {
		return err
	}
	t, err := findTarget(c, k.config)
	if err != nil {
		return err
	}
	return k.run(func() (*importer.Report, error) {
		s, err := store.Open(c.Context, t.store)
		if err != nil {
			return nil, err
		}
		// What is committed is safe whether or not closing works.
		defer func() { _ = s.Close() }()
		return s.Import(c.Context, t.feed, func(w *store.Writer) (*importer.Report, error) {
			return importer.Import(c.Context, k.source, w, k.options)
		})
	})
}
