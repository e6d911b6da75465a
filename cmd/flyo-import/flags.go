package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/suggest"
)

// Values are read as strings and parsed here, where an error can name the flag and what it takes.

func valueFlag(name, value, help string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Value: value, DefaultText: value, Usage: help}
}

func switchFlag(name, help string, aliases ...string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: help, DisableDefaultText: true}
}

// A listFlag may be repeated. urfave/cli would show that by naming it twice, and push all help to the right.
type listFlag struct{ *cli.StringSliceFlag }

func (listFlag) IsSliceFlag() bool { return false }
func (f listFlag) String() string  { return cli.FlagStringer(f) }

func repeatable(name, help string, aliases ...string) listFlag {
	return listFlag{&cli.StringSliceFlag{Name: name, Aliases: aliases, Usage: help + "; repeatable"}}
}

// A choiceFlag takes one of a few words, the first by default.
type choiceFlag struct {
	*cli.StringFlag
	choices []string
}

func choice(name, help string, choices ...string) choiceFlag {
	flag := valueFlag(name, choices[0], help+": "+strings.Join(choices, ", "))
	flag.Action = func(_ *cli.Context, value string) error {
		if !slices.Contains(choices, value) {
			return usage(fmt.Errorf("--%s cannot be %q%s", name, value, suggest.OneOf(value, choices)))
		}
		return nil
	}
	return choiceFlag{flag, choices}
}

func langFlag() cli.Flag { return choice("lang", "`LANGUAGE` of messages and hints", "en", "de") }

func storeFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "store", EnvVars: []string{"FLYO_STORE"}, DefaultText: "flyo.db beside the config",
		Usage: "`STORE`: a SQLite file, or a postgres:// URL",
	}
}

func requestFlags() []cli.Flag {
	defaults := importer.DefaultOptions()
	maxPageSize := strings.ReplaceAll(humanize.IBytes(uint64(defaults.MaxPageSize)), " ", "")
	return []cli.Flag{
		repeatable("header", "send the `HEADER` 'Name: value' to the source's origin", "H"),
		valueFlag("timeout", defaults.Timeout.String(), "longest `DURATION` of one request, including its body"),
		valueFlag("wait", "", "wait up to this `DURATION` for the source to start before reading it"),
		valueFlag("retries", strconv.Itoa(defaults.Retries), "try `N` more times after a network error, 408, 429 or 502 to 504"),
		valueFlag("max-page-size", maxPageSize, "largest `SIZE` of a page after decompression"),
		valueFlag("ca-cert", "", "also trust the certificates in this PEM `FILE`"),
		switchFlag("allow-private", "follow URLs from the provider even if they lead to private addresses"),
		switchFlag("quiet", "print no progress, and no text report unless the run fails", "q"),
		switchFlag("verbose", "log each request with its status and time to stderr", "v"),
	}
}

func filesFlag() cli.Flag {
	return choice("files", "`HOW` to check file and image URLs", string(importer.Probe), string(importer.Download), string(importer.Skip))
}

func checkFlags() []cli.Flag {
	return []cli.Flag{
		filesFlag(),
		valueFlag("parallel", "1", "request up to `N` pages at a time, if their URLs are predictable"),
		choice("fail-on", "exit 1 on a finding of this `SEVERITY` or higher", "error", "warning", "never"),
		valueFlag("examples", strconv.Itoa(importer.DefaultOptions().Examples), "`N` examples per finding and change, or all"),
		valueFlag("baseline", "", "do not fail on the findings in this `FILE`"),
		langFlag(),
	}
}

func cacheFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag("cache", "", "record in this `FOLDER` which files passed, and do not request them again"),
		valueFlag("cache-for", "24h", "`DURATION` for which --cache remembers a file"),
	}
}

func windowFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag("from", "", "start the window of an ordered report at this `TIME`"),
		valueFlag("to", "", "end the window of an ordered report at this `TIME`"),
	}
}

func outputFlags() []cli.Flag {
	return []cli.Flag{
		choice("format", "`FORMAT` of the report on stdout", report.Formats()...),
		repeatable("report", "also write a report, given as `FORMAT=PATH`"),
		valueFlag("write-baseline", "", "write this run's findings to a baseline `FILE`"),
	}
}

func applyFlags() []cli.Flag {
	return []cli.Flag{
		storeFlag(),
		switchFlag("all-or-nothing", "store nothing if there is any error"),
		switchFlag("prune", "after a complete read, delete the stored rows that the source no longer has"),
		valueFlag("prune-limit", fmt.Sprint(importer.DefaultOptions().PruneLimit), "refuse to prune over `PERCENT` of the stored rows"),
	}
}

// A flagReader parses values and keeps its first error. A flag that the command lacks keeps *into.
type flagReader struct {
	*cli.Context
	err error
}

func (f *flagReader) parse(name, takes string, parse func(string) bool) {
	if value := f.String(name); f.IsSet(name) && !parse(value) && f.err == nil {
		f.err = usage(fmt.Errorf("--%s takes %s, not %q", name, takes, value))
	}
}

func (f *flagReader) count(name, takes string, into *int) {
	f.parse(name, takes, func(value string) bool {
		n, err := strconv.Atoi(value)
		*into = n
		return err == nil && n >= 0
	})
}

func (f *flagReader) duration(name string, into *time.Duration) {
	f.parse(name, "a duration such as 30s or 2m", func(value string) bool {
		d, err := time.ParseDuration(value)
		*into = d
		return err == nil && d > 0
	})
}

func (f *flagReader) size(name string, into *int64) {
	f.parse(name, "a size below 4GiB, such as 64MiB", func(value string) bool {
		n, err := humanize.ParseBytes(value)
		*into = int64(min(n, 1<<32))
		return err == nil && 0 < n && n < 1<<32
	})
}

func (f *flagReader) percent(name string, into *float64) {
	f.parse(name, "a percentage from 0 to 100", func(value string) bool {
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		*into = n
		return err == nil && 0 <= n && n <= 100
	})
}

func (f *flagReader) instant(name string, into *time.Time) {
	f.parse(name, "a day such as 2026-04-12, or a time such as 2026-04-12T08:00:00Z", func(value string) bool {
		var err error
		if *into, err = time.Parse(time.RFC3339, value); err != nil {
			*into, err = time.Parse(time.DateOnly, value)
		}
		return err == nil
	})
}
