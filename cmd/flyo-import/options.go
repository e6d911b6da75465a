package main

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/validate"
)

// readOptions returns what the flags say about a run. A flag that the command lacks keeps its default.
func readOptions(c *cli.Context) (importer.Options, error) {
	o := importer.DefaultOptions()
	o.Lang = cmp.Or(validate.Lang(c.String("lang")), o.Lang)
	o.Files = cmp.Or(importer.FileCheck(c.String("files")), o.Files)
	o.FailOn = cmp.Or(validate.Severity(c.String("fail-on")), o.FailOn)
	if o.FailOn == "never" {
		o.FailOn = validate.Off
	}
	o.Twice = c.Bool("twice")
	o.AllOrNothing = c.Bool("all-or-nothing")
	o.Prune = c.Bool("prune")
	o.Force = c.Bool("force") && c.Command.Name != "init" // there it replaces the config
	o.AllowPrivate = c.Bool("allow-private")
	o.Secrets = []string{c.String("token"), c.String("admin-token")}

	flags := flagReader{Context: c}
	if c.String("examples") == "all" {
		o.Examples = -1
	} else {
		flags.count("examples", "a number or all", &o.Examples)
	}
	flags.count("retries", "a number from 0", &o.Retries)
	flags.duration("timeout", &o.Timeout)
	flags.size("max-page-size", &o.MaxPageSize)
	flags.percent("prune-limit", &o.PruneLimit)
	if c.Bool("verbose") {
		o.Log = newLogger(c)
	}
	if c.String("write-baseline") != "" {
		o.Record = &validate.Baseline{}
	}
	var baselineErr, certErr error
	if path := c.String("baseline"); path != "" {
		o.Baseline, baselineErr = readBaseline(path)
	}
	if path := c.String("ca-cert"); path != "" {
		if o.RootCAs, certErr = feed.ReadCerts(path); certErr != nil {
			certErr = fmt.Errorf("--ca-cert: %w", certErr)
		}
	}
	return o, cmp.Or(flags.err, usage(baselineErr), usage(certErr))
}
