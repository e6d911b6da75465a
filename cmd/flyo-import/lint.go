package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/feed"
)

func lintCommand() *cli.Command {
	return &cli.Command{
		Name: "lint", Aliases: []string{"validate"}, ArgsUsage: "[SOURCE]",
		Usage: "check a provider's feed against Flyo's source contract",
		Description: `SOURCE is a URL, a saved sample, or - for standard input. It overrides source.url in the config.
Without a mapping, lint infers the id and the field types. It does not use a store.

Examples:
   flyo-import lint https://api.example.com/events
   flyo-import lint --twice --report html=fix-list.html --lang de
   flyo-import lint -c feeds --format github`,
		Flags: slices.Concat(
			[]cli.Flag{configsFlag(), switchFlag("twice", "read the source twice, to find unstable ids and values")},
			outputFlags(), checkFlags(), cacheFlags(), windowFlags(), requestFlags()),
		Action: func(c *cli.Context) error {
			return checkFeeds(c, func(f *feed.Feed) (work, error) {
				return func(w watcher) (*importer.Report, error) { return f.WithProgress(w).Lint(c.Context) }, nil
			})
		},
	}
}
