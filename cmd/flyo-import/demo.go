package main

import (
	"errors"
	"fmt"
	"io"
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
With --serve, the demo only starts the guide's sample provider, which runs until you press Ctrl-C.

Examples:
   flyo-import demo
   flyo-import demo --serve`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "serve", Usage: "start a sample provider to try commands on, and keep it running"},
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:8099", Usage: "with --serve, listen at `HOST:PORT`"},
		},
		Action: func(c *cli.Context) error {
			if c.Bool("serve") {
				return serveSample(c)
			}
			if c.IsSet("listen") {
				return usage(errors.New("--listen needs --serve"))
			}
			return runDemo(c)
		},
	}
}

const sampleIsRunning = `A sample provider is running. Press Ctrl-C to stop it.

  %[1]s/events    its feed
  %[1]s/tomorrow  the same feed a day later

In another terminal, try:

  flyo-import lint %[1]s/events
`

func serveSample(c *cli.Context) error {
	server, err := fixtures.Load("guide").ServeAt(c.Context, c.String("listen"))
	if err != nil {
		return usage(fmt.Errorf("cannot start the sample provider: %w; choose another address with --listen", err))
	}
	defer server.Close()
	if _, err := fmt.Fprintf(c.App.Writer, sampleIsRunning, server.URL); err != nil {
		return err
	}
	<-c.Done()
	return nil
}

// A demoStep is one command of the demo.
type demoStep struct {
	title    string // a step without a title runs unseen
	command  string
	exitCode int
}

var demoSteps = []demoStep{
	{"1. A provider with typical faults. What would Flyo make of it?", "lint -c faulty.yaml", exitFindings},
	{"", "import -c clean.yaml --store flyo.db", 0},
	{"2. We imported another provider, who has edited events since. What would change?", "diff -c clean.yaml --store flyo.db", 0},
}

const afterTheDemo = "Now try your own provider. It needs no config: flyo-import lint https://api.example.com/events\n"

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
	for _, step := range demoSteps {
		if err := step.run(c, folder); err != nil {
			return err
		}
	}
	_, err = fmt.Fprint(c.App.Writer, afterTheDemo)
	return err
}

// run runs the command on the files in a folder.
func (s demoStep) run(c *cli.Context, folder string) error {
	output := c.App.Writer
	if s.title == "" {
		output = io.Discard
	}
	if _, err := fmt.Fprintf(output, "%s\n$ flyo-import %s\n", s.title, s.command); err != nil {
		return err
	}
	args := strings.Fields(s.command)
	for i, arg := range args {
		if isFile := filepath.Ext(arg) != ""; isFile {
			args[i] = filepath.Join(folder, arg)
		}
	}
	if code := run(c.Context, args, c.App.Reader, output, c.App.ErrWriter); code != s.exitCode {
		return fmt.Errorf("the demo's %s ended with exit code %d", args[0], code)
	}
	_, err := fmt.Fprintln(output)
	return err
}
