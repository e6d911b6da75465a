package main

import (
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/fixtures"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/validate"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", ArgsUsage: "[CODE]",
		Usage: "say what a rule means and how to fix it, or list the rules",
		Description: `Examples:
   flyo-import explain
   flyo-import explain date-ambiguous --lang de`,
		Flags: []cli.Flag{langFlag()},
		Action: func(c *cli.Context) error {
			lang := validate.Lang(c.String("lang"))
			text := report.RuleList(lang)
			if c.Args().Present() {
				rule, err := validate.Lookup(c.Args().First())
				if err != nil {
					return usage(err)
				}
				text = report.Rule(rule, ruleExample(rule.Code), lang)
			}
			_, err := c.App.Writer.Write(text)
			return err
		},
	}
}

func ruleExample(code string) string { return fixtures.Load("rules/" + code).String() }
