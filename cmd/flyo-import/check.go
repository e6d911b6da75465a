package main

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
)

// A check is what lint, diff and import share: a source, the options and where the report goes.
type check struct {
	c       *cli.Context
	config  *config.Config
	source  importer.Source
	options importer.Options
	output  *output
}

func newCheck(c *cli.Context) (*check, error) {
	k := &check{c: c}
	var err error
	if k.config, err = loadConfig(c); err != nil {
		return nil, err
	}
	if k.options, err = readOptions(c, k.config); err != nil {
		return nil, err
	}
	if k.source, err = findSource(c, k.config, &k.options); err != nil {
		return nil, err
	}
	if c.Command.Name != "lint" && len(k.options.Mapping.Fields) == 0 {
		return nil, needMapping(c.Command.Name, k.config)
	}
	k.output, err = readOutput(c)
	return k, err
}

func needMapping(command string, cfg *config.Config) error {
	return usage(fmt.Errorf("%s needs a mapping with a source_id in %s, and never infers one; flyo-import init SOURCE writes a starter",
		command, cmp.Or(cfg.Path, config.DefaultFile)))
}

// run shows progress while work makes the report, writes it, and chooses the exit code.
func (k *check) run(work func() (*importer.Report, error)) error {
	stop := showProgress(k.c, &k.options)
	report, err := work()
	if stop(); err != nil {
		return err
	}
	if err := k.output.write(report, k.options.Record); err != nil {
		return err
	}
	switch {
	case !report.OK:
		return exit(exitFindings)
	case k.c.Bool("exit-code") && report.Diff.Insert+report.Diff.Update > 0:
		return exit(exitChanges)
	}
	return nil
}
