package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flyo-import/flyo-import/fixtures"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TZ", "Pacific/Auckland") // the host's zone must never matter
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "provider NAME" serves a fixture at $URL, and writes its flyo.yaml if it has one.
			"provider": func(ts *testscript.TestScript, _ bool, args []string) {
				server, err := fixtures.Load(args[0]).Serve()
				ts.Check(err)
				ts.Defer(server.Close)
				ts.Setenv("URL", server.URL)
				if config := server.Config(); len(config) > 0 {
					ts.Check(os.WriteFile(ts.MkAbs("flyo.yaml"), config, 0o600))
				}
			},
			// "exits CODE ARG…" runs flyo-import. With code 2 it must print nothing on stdout.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if failure, ok := errors.AsType[*exec.ExitError](ts.Exec("flyo-import", args[1:]...)); ok {
					code = failure.ExitCode()
				}
				if strconv.Itoa(code) != args[0] || code == exitUsage && ts.ReadFile("stdout") != "" {
					ts.Fatalf("exit code %d", code)
				}
			},
			// "resave FILE" writes a file again as Windows' Notepad may: with a BOM and CRLF.
			"resave": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\ufeff"+strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")), 0o600))
			},
		},
	})
}
