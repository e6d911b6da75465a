// Package feed puts a config and a command's flags together into what a run needs:
// a source, the options, and one HTTP session. A feed does not change once it is built.
package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// Overrides are what a command says besides the config.
type Overrides struct {
	Command  string           // its name, for messages
	Options  importer.Options // as the flags set them; the config adds its own
	Source   string           // a URL, a file or -, in place of the configured source
	Header   http.Header
	Store    string
	Parallel int           // 0 leaves it to the config
	Limits   *httpx.Limits // of all feeds of the command; may be nil
	Wait     time.Duration // for a source that is starting
	// From and To are the window of an ordered report. Either may be zero.
	From, To time.Time
	// Without these, a streamed body may take longer and be larger than the options say.
	HasTimeout, HasMaxPageSize bool
	// Without these, the config says what is pruned.
	HasPrune, HasPruneLimit bool

	Stdin   func() io.ReadCloser
	OnPause func(host string, wait time.Duration) // may be nil
	// OnSlowRead is told how long a feed has waited for pages that it could have fetched side by side. It may be nil.
	OnSlowRead func(feed string, waited time.Duration)
}

// A Feed is one config under one command.
type Feed struct {
	config    *config.Config
	overrides Overrides
	options   importer.Options
	history   store.Retention

	// A command that reads no source does not need a valid one.
	source    importer.Source
	sourceErr error
}

const (
	// A streamed body is never in memory, so it may be as large as the flag allows.
	maxStreamSize = 1<<32 - 1
	maxStreamTime = time.Hour
)

// New makes no request and opens no store. An error is the user's to fix, here and in the methods that take no context.
func New(cfg *config.Config, overrides Overrides) (*Feed, error) {
	name, nameErr := cfg.Name.Get()
	fields, mappingErr := cfg.Mapping.Get()
	rules, rulesErr := cfg.Rules.Get()
	files, filesErr := cfg.Files.Get()
	guards, guardsErr := cfg.Guards.Get()
	history, historyErr := cfg.History.Get()
	roots, rootsErr := trustedRoots(cfg, overrides.Options.RootCAs)
	if err := errors.Join(rootsErr, nameErr, mappingErr, rulesErr, filesErr, guardsErr, historyErr); err != nil {
		return nil, err
	}
	options := withGuards(guards, overrides)
	options.Feed = cmp.Or(name, config.DefaultName(cfg.Path))
	if options.Record != nil {
		options.Record = &validate.Baseline{} // each feed of a command has its own
	}
	options.RootCAs = roots
	options.Mapping = fields
	options.Severities = rules
	options.Secrets = slices.Concat(options.Secrets, cfg.Secrets)
	options.Session = newSession(options, overrides)

	f := &Feed{config: cfg, overrides: overrides, options: options, history: store.Retention(history)}
	shape, shapeErr := cfg.Shape.Get()
	var credentials []httpx.Credential
	f.source, credentials, f.sourceErr = f.newSource(shape)
	f.sourceErr = cmp.Or(shapeErr, f.sourceErr)
	f.options = f.optionsFor(shape)
	reshape, reshapeErr := cfg.Reshape.Get()
	f.sourceErr = cmp.Or(f.sourceErr, reshapeErr)
	f.options.Lookups = reshape.Lookups
	f.options.Transform = reshape.Transform
	for _, credential := range slices.Concat(files, reshape.Credentials, credentials) {
		options.Session.Conceal(credential)
		f.options.Credentials = append(f.options.Credentials, importer.Credential(credential))
	}
	return f, nil
}

// withGuards returns the command's options, with what the config says where no flag does.
func withGuards(guards config.Guards, overrides Overrides) importer.Options {
	options := overrides.Options
	options.AllowEmpty = guards.AllowEmpty
	options.Expect = guards.Expect
	options.PruneAlways = guards.PruneAlways
	if !overrides.HasPrune {
		options.Prune = guards.Prune && overrides.Source == "" // another source may be only a part of the feed
	}
	if !overrides.HasPruneLimit && guards.PruneLimit != nil {
		options.PruneLimit = *guards.PruneLimit
	}
	return options
}

func newSession(options importer.Options, overrides Overrides) *httpx.Session {
	settings := httpx.Config{
		Timeout: options.Timeout, Retries: options.Retries, AllowPrivate: options.AllowPrivate, RootCAs: options.RootCAs,
		Secrets: options.Secrets, Log: options.Log, OnPause: overrides.OnPause, Wait: overrides.Wait, Limits: overrides.Limits,
	}
	if !overrides.HasTimeout {
		settings.StreamTimeout = maxStreamTime
	}
	return httpx.NewSession(settings)
}

// optionsFor returns the options for a source of that shape.
func (f *Feed) optionsFor(shape config.Shape) importer.Options {
	options := f.options
	kind := shape.Format.Kind()
	options.Mapping.Spreadsheet = kind.Spreadsheet
	options.Mapping.Elements = kind.Elements
	if kind.Streamed && !f.overrides.HasMaxPageSize {
		options.MaxPageSize = maxStreamSize
	}
	return options
}

// Name returns the feed's name in its store and in reports.
func (f *Feed) Name() string { return f.options.Feed }

// History returns how long the store keeps what has happened to the feed's rows.
func (f *Feed) History() store.Retention { return f.history }

// Config returns the file that the feed was built from.
func (f *Feed) Config() *config.Config { return f.config }

// Session returns what all of the feed's requests go through. It knows all of the feed's secrets.
func (f *Feed) Session() *httpx.Session { return f.options.Session }

// Recorded returns the baseline of the last run's findings, or nil if none was asked for.
func (f *Feed) Recorded() *validate.Baseline { return f.options.Record }

// Target returns where the feed is stored.
func (f *Feed) Target() (Target, error) { return FindTarget(f.config, f.overrides.Store) }

// Location returns the URL or the file that the feed reads, or why there is none.
func (f *Feed) Location() (string, error) {
	if f.sourceErr != nil {
		return "", f.sourceErr
	}
	return f.source.Describe().Location, nil
}

// CheckImport fails unless the feed has a source and a mapping.
func (f *Feed) CheckImport() error { return cmp.Or(f.sourceErr, f.CheckMapping()) }

// CheckMapping fails if the config has no mapping.
func (f *Feed) CheckMapping() error {
	if len(f.options.Mapping.Fields) > 0 {
		return nil
	}
	return fmt.Errorf("%s needs a mapping with a source_id in %s, and never infers one; flyo-import init SOURCE writes a starter",
		f.overrides.Command, cmp.Or(f.config.Path, config.DefaultFile))
}

// RowOptions returns the options for rows that do not come from the source: pushed
// ones, and stored ones whose files are fetched. Their files may need the source's credentials.
func (f *Feed) RowOptions() (importer.Options, error) {
	options := f.options
	options.Mapping.Spreadsheet = false
	options.Mapping.Elements = false
	hasFiles := slices.ContainsFunc(options.Mapping.Fields, func(field mapping.Field) bool { return field.Type.IsFile() })
	url, urlErr := f.config.URL.Get()
	report, _ := f.config.Report.Get()
	isRemote := IsURL(url.Raw) || urlErr != nil || report != nil
	if hasFiles && isRemote {
		return options, f.sourceErr
	}
	return options, nil
}
