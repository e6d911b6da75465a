package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/connect/formats"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/report"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", ArgsUsage: "SOURCE",
		Usage: "write a commented starter config for a source",
		Description: `It reads a sample of the rows and no files. Credentials are written as ${NAME}.

Examples:
   flyo-import init https://api.example.com/events
   flyo-import init sample.json -c events.yaml`,
		Flags: slices.Concat([]cli.Flag{
			valueFlag("config", config.DefaultFile, "write this `FILE`", "c"), switchFlag("force", "replace the file if it exists"), langFlag(),
		}, requestFlags()),
		Action: runInit,
	}
}

func runInit(c *cli.Context) error {
	file, location := c.String("config"), strings.TrimSpace(c.Args().First())
	if location == "" {
		return usage(errors.New("name a source: flyo-import init URL"))
	} else if _, err := os.Lstat(file); err == nil && !c.Bool("force") {
		return usage(fmt.Errorf("%s exists; --force replaces it, and -c names another file", file))
	}
	f := &feed{c: c, config: &config.Config{}}
	var err error
	f.options, err = readOptions(c, f.config)
	if err = cmp.Or(err, usage(checkPlace(file))); err != nil {
		return err
	}
	detector := &formats.Detector{}
	if err := f.findPlainSource(detector, 0); err != nil {
		return err
	}
	source, options := f.source, f.options
	stop := showProgress(c, &options)
	inference, findings, err := importer.Infer(c.Context, source, options)
	if stop(); err != nil {
		return err
	}
	if inference == nil {
		out, _ := readOutput(c)
		return cmp.Or(out.write(findings, nil), error(exit(exitFindings)))
	}

	starter := config.Starter{Name: feedName(file, location), Location: relativeTo(file, location), Header: source.Describe().Header, Shape: detector.Shape, Inference: inference}
	text, variables := starter.Write()
	if err := writeFile(file, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil || c.Bool("quiet") {
		return err
	}
	_, err = io.WriteString(c.App.Writer, report.Started(options.Lang, report.Start{
		File: file, Next: nextCommand(file, starter), Variables: variables, Bridged: detector.Shape != config.Shape{}, Inference: inference, ID: starter.ID(), Findings: findings.Findings,
	}))
	return err
}

func nextCommand(file string, starter config.Starter) string {
	command := "flyo-import lint"
	if file != config.DefaultFile {
		command += " -c " + file
	}
	if starter.Location == "" {
		command += " SOURCE"
	}
	return command
}

// Only a plain word is taken from a URL: any other last segment may be a secret.
var plainWord = regexp.MustCompile(`^[a-z][a-z_-]{2,23}(-\d{1,4})?$`)

// feedName is the config's own name if it was chosen, or else the end of the source's path.
func feedName(file, location string) string {
	if filepath.Base(file) != config.DefaultFile {
		return config.DefaultName(file)
	}
	if u, err := httpx.Parse(location); err == nil {
		location = u.Path
	}
	last := path.Base(filepath.ToSlash(location))
	if word := strings.ToLower(strings.TrimSuffix(last, path.Ext(last))); plainWord.MatchString(word) {
		return word
	}
	return "feed"
}

// relativeTo spells a sample's path as the config will read it.
func relativeTo(file, location string) string {
	if location == "-" {
		return ""
	} else if isURL(location) || filepath.IsAbs(location) {
		return location
	}
	folder, _ := filepath.Abs(filepath.Dir(file))
	sample, _ := filepath.Abs(location)
	if relative, err := filepath.Rel(folder, sample); err == nil {
		return filepath.ToSlash(relative)
	}
	return sample
}
