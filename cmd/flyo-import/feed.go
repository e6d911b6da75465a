package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

// A feed is one config under the command's flags.
type feed struct {
	c       *cli.Context
	config  *config.Config
	options importer.Options
	source  importer.Source // nil for a command that reads none

	// Set once a host has taken the feed.
	store *store.Store
	queue *jobs.Queue // nil if the feed has no use for jobs
	hooks []store.Hook
}

func newFeed(c *cli.Context, path string) (f *feed, err error) {
	f = &feed{c: c}
	if f.config, err = loadConfig(path); err == nil {
		f.options, err = readOptions(c, f.config)
	}
	return f, err
}

// feedWithSource is what lint, diff and import start from.
func feedWithSource(c *cli.Context) (*feed, error) {
	f, err := newFeed(c, c.String("config"))
	if err == nil {
		err = f.findSource()
	}
	if err == nil && c.Command.Name != "lint" {
		err = f.needMapping()
	}
	return f, err
}

func (f *feed) needMapping() error {
	if len(f.options.Mapping.Fields) > 0 {
		return nil
	}
	return usage(fmt.Errorf("%s needs a mapping with a source_id in %s, and never infers one; flyo-import init SOURCE writes a starter",
		f.c.Command.Name, cmp.Or(f.config.Path, config.DefaultFile)))
}

// network is how the feed's connectors make requests. It sends no header yet, and knows all of the feed's secrets.
func (f *feed) network() *httpx.Session {
	o := f.options
	session := httpx.NewSession(httpx.Config{Timeout: o.Timeout, Retries: o.Retries, AllowPrivate: o.AllowPrivate, RootCAs: o.RootCAs, Log: o.Log, Secrets: o.Secrets})
	for _, credential := range o.Credentials {
		session.Conceal(httpx.Credential(credential))
	}
	return session
}

// fileOptions are those under which the feed's files are fetched, also by a command that reads no source.
func (f *feed) fileOptions() (importer.Options, error) {
	hasFiles := slices.ContainsFunc(f.options.Mapping.Fields, func(field mapping.Field) bool { return field.Type == normalize.File || field.Type == normalize.Image })
	url, urlErr := f.config.URL.Get()
	report, _ := f.config.Report.Get()
	if f.source == nil && hasFiles && (isURL(url.Raw) || urlErr != nil || report != nil) {
		if err := f.findSource(); err != nil {
			return f.options, err
		}
	}
	options := f.options
	if f.source != nil {
		about := f.source.Describe()
		options.Credentials = append(slices.Clip(options.Credentials), importer.Credential{URL: about.Location, Header: about.Header})
	}
	return options, nil
}

// load imports the feed's own source.
func (f *feed) load(ctx context.Context) (*importer.Report, error) {
	return f.store.Import(ctx, store.Import{Feed: f.options.Feed, Hooks: f.hooks}, func(w *store.Writer) (*importer.Report, error) {
		source, next, err := f.resume(ctx, &w.Feed)
		if w.NextMark = next; err != nil {
			return nil, err
		}
		return importer.Import(ctx, source, w, f.options)
	})
}

// check shows progress while work makes the report, writes it, and chooses the exit code.
func (f *feed) check(work func() (*importer.Report, error)) error {
	configured, _ := f.config.Store.Get()
	out, err := readOutput(f.c, f.config.Path, f.source.Describe().Location, f.c.String("store"), configured, f.config.DefaultStore())
	if err != nil {
		return err
	}
	stop := showProgress(f.c, &f.options)
	report, err := work()
	if stop(); err != nil {
		return err
	}
	if err := out.write(report, f.options.Record); err != nil {
		return err
	}
	switch {
	case !report.OK:
		return exit(exitFindings)
	case f.c.Bool("exit-code") && report.Diff.Insert+report.Diff.Update > 0:
		return exit(exitChanges)
	}
	return nil
}
