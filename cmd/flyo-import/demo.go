package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/fixtures"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "run lint, import and diff against two sample providers",
		Description: `The providers are served on loopback, and the store is in a temporary folder.

Example:
   flyo-import demo`,
		Action: runDemo,
	}
}

func runDemo(c *cli.Context) error {
	folder, err := os.MkdirTemp("", "flyo-import-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	for _, name := range []string{"faulty", "clean"} {
		server, err := fixtures.Load(name).Serve()
		if err != nil {
			return err
		}
		defer server.Close()
		if err := os.WriteFile(filepath.Join(folder, name+".yaml"), server.Config(), 0o600); err != nil {
			return err
		}
	}

	for i, step := range []struct {
		says, command string
		code          int
	}{
		{"A provider with typical faults. What would Flyo make of it?", "lint -c faulty.yaml", exitFindings},
		{"A provider that keeps the contract, imported for the first time.", "import -c clean.yaml --store flyo.db", 0},
		{"That provider has edited its events since. What would change?", "diff -c clean.yaml --store flyo.db", 0},
	} {
		if _, err := fmt.Fprintf(c.App.Writer, "%d. %s\n\n$ flyo-import %s\n", i+1, step.says, step.command); err != nil {
			return err
		}
		args := strings.Fields(step.command)
		for k := 2; k < len(args); k += 2 {
			args[k] = filepath.Join(folder, args[k])
		}
		if code := run(c.Context, args, c.App.Reader, c.App.Writer, c.App.ErrWriter); code != step.code {
			return fmt.Errorf("the demo's %s ended with exit code %d", args[0], code)
		}
		_, _ = fmt.Fprintln(c.App.Writer)
	}
	_, err = fmt.Fprint(c.App.Writer, "Now try your own provider. It needs no config:\n\n  flyo-import lint https://api.example.com/events\n")
	return err
}
