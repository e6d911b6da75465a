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

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/report"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", ArgsUsage: "SOURCE",
		Usage: "write a commented starter config for a source",
		Description: `Detects the source's format, where its rows are and how it is paged. This takes at most
20 extra requests to the source's URL. Only a sample of the rows is read, and no files are requested.
Credentials are written to the config as ${NAME} variables.

Examples:
   flyo-import init https://api.example.com/events
   flyo-import init sample.json -c events.yaml`,
		Flags: slices.Concat([]cli.Flag{
			lastConfigFlag("write this `FILE`", config.DefaultFile), switchFlag("force", "replace the file if it exists"), langFlag(),
		}, requestFlags()),
		Action: runInit,
	}
}

func runInit(c *cli.Context) error {
	file, location := cmp.Or(lastConfig(c), config.DefaultFile), strings.TrimSpace(c.Args().First())
	if location == "" {
		return usage(errors.New("name a source: flyo-import init URL"))
	}
	if _, err := os.Lstat(file); err == nil && !c.Bool("force") {
		return usage(fmt.Errorf("%s exists; --force replaces it, and -c names another file", file))
	}
	f, err := newFeed(c, &config.Config{})
	if err != nil {
		return err
	}
	_, sourceErr := f.Location()
	if err := cmp.Or(checkPlace(file), sourceErr); err != nil {
		return usage(err)
	}

	show, stop := showProgress(c)
	survey, err := f.WithProgress(show).Survey(c.Context)
	stop()
	if err != nil {
		return err
	}
	if survey.Inference == nil {
		out, _ := readOutput(c) // init has no flag that could make this fail
		return cmp.Or(out.write(oneReport(survey.Report), nil), error(exit(exitFindings)))
	}
	return writeStarter(c, file, location, survey)
}

func writeStarter(c *cli.Context, file, location string, survey feed.Survey) error {
	starter := config.Starter{
		Name: feedName(file, location), Location: cmp.Or(survey.URL, relativeTo(file, location)), Header: survey.Header,
		Shape: survey.Shape, Inference: survey.Inference,
		OtherRows: survey.OtherRows, Unfollowed: survey.Unfollowed, SparePaging: survey.SparePaging, ContentType: survey.ContentType,
		CanParallel: survey.CanParallel,
	}
	if path := c.String("ca-cert"); path != "" {
		starter.CACert = relativeTo(file, path)
	}
	text, variables := starter.Write()
	err := writeFile(file, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
	if err != nil || c.Bool("quiet") {
		return err
	}
	return say(c, "%s", report.Started(survey.Report.Lang, report.Start{
		File: file, Next: nextCommand(c, file, starter), Variables: variables, HasHeaders: starter.HasHeaders(),
		Inference: survey.Inference, ID: starter.ID(),
		Bridged: survey.IsBridged(), Paging: survey.Shape.Paging, Unfollowed: survey.Unfollowed != "", Findings: survey.Report.Findings,
	}))
}

// nextCommand repeats the flags for which the config has no key.
func nextCommand(c *cli.Context, file string, starter config.Starter) string {
	words := []string{"flyo-import", "lint"}
	if file != config.DefaultFile {
		words = append(words, "-c", file)
	}
	for _, flag := range []string{"timeout", "max-page-size"} {
		if c.IsSet(flag) {
			words = append(words, "--"+flag, strings.ReplaceAll(c.String(flag), " ", ""))
		}
	}
	if c.Bool("allow-private") {
		words = append(words, "--allow-private")
	}
	if starter.Location == "" {
		words = append(words, "SOURCE")
	}
	return strings.Join(words, " ")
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
	if location == feed.Stdin {
		return ""
	} else if feed.IsURL(location) || filepath.IsAbs(location) {
		return location
	}
	folder, _ := filepath.Abs(filepath.Dir(file))
	sample, _ := filepath.Abs(location)
	if relative, err := filepath.Rel(folder, sample); err == nil {
		return filepath.ToSlash(relative)
	}
	return sample
}
