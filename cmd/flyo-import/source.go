package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/connect/formats"
	"github.com/flyo-import/flyo-import/internal/httpx"
)

// A streamed body is never in memory, so unless a limit is given it may be as large as the flag allows.
const maxStream = 1<<32 - 1

// findSource chooses between SOURCE and the config's source.
func (f *feed) findSource() error {
	shape, err := f.config.Shape.Get()
	if err != nil {
		return usage(err)
	}
	f.options.Mapping.Spreadsheet = shape.Format == "csv"
	if shape.Format != "" && !f.c.IsSet("max-page-size") {
		f.options.MaxPageSize = maxStream
	}
	if report, err := f.config.Report.Get(); report != nil && !f.c.Args().Present() {
		return cmp.Or(usage(err), f.orderReports(report, formats.For(shape)))
	} else if f.c.IsSet("from") || f.c.IsSet("to") {
		return usage(errors.New("--from and --to set the window of a source.report"))
	} else if report != nil {
		defer func() { f.source = asDelta{f.source} }() // a saved report is still only a window
	}
	return f.findPlainSource(formats.For(shape), shape.MaxPages)
}

type asDelta struct{ importer.Source }

func (s asDelta) Describe() importer.Description {
	about := s.Source.Describe()
	about.Delta = true
	return about
}

// findPlainSource also adds the config's credentials to the options.
func (f *feed) findPlainSource(format importer.Format, maxPages int) (err error) {
	switch f.source, err = locate(f.c, f.config, &f.options); source := f.source.(type) {
	case importer.Endpoint:
		source.Format, source.MaxPages = format, maxPages
		f.source = source
	case importer.Sample:
		source.Format = format
		f.source = source
	}
	return err
}

func locate(c *cli.Context, cfg *config.Config, options *importer.Options) (importer.Source, error) {
	header, err := readHeaders(c)
	if err != nil {
		return nil, err
	}
	configured, urlErr := cfg.URL.Get()
	configuredHeader, headerErr := cfg.Header.Get()
	report, _ := cfg.Report.Get()
	given := strings.TrimSpace(c.Args().First())
	location := cmp.Or(given, configured.Raw)

	// The configured headers belong to the configured URL. Another SOURCE does not use that section at all.
	credential := importer.Credential{URL: configured.Raw, Masked: configured.Masked, Header: configuredHeader}
	switch {
	case given == "" || urlErr != nil && len(configuredHeader) > 0 && isURL(given):
		err = cmp.Or(urlErr, headerErr)
	case !isURL(given):
		if urlErr != nil || headerErr != nil {
			credential = importer.Credential{}
		}
	case !isURL(configured.Raw) && report == nil:
		credential, err = importer.Credential{URL: given, Header: configuredHeader}, headerErr
	case urlErr == nil && sameOrigin(given, configured.Raw):
		err = headerErr
	default:
		credential = importer.Credential{}
	}
	if err != nil {
		return nil, usage(err)
	}
	options.Credentials = append(options.Credentials, credential)

	switch {
	case location == "":
		return nil, usage(fmt.Errorf("name a source: flyo-import %s URL, or source.url in %s", c.Command.Name, cmp.Or(cfg.Path, config.DefaultFile)))
	case isURL(location):
		return importer.Endpoint{URL: location, Header: header}, nil
	case location == "-" && options.Twice:
		return nil, usage(errors.New("--twice cannot read standard input twice"))
	case location == "-":
		return importer.Sample{Name: "standard input", Open: func() (io.ReadCloser, error) { return interruptible(c.Context, c.App.Reader), nil }}, nil
	}
	if given == "" && strings.Contains(configured.Masked, httpx.Mask) {
		return findSample(location, configured.Masked)
	}
	return findSample(location, location)
}

func isURL(location string) bool { return strings.Contains(location, "://") }

func sameOrigin(a, b string) bool {
	first, errA := httpx.Parse(a)
	second, errB := httpx.Parse(b)
	return errA == nil && errB == nil && httpx.SameOrigin(first, second)
}

func readHeaders(c *cli.Context) (http.Header, error) {
	header := http.Header{}
	for _, line := range c.StringSlice("header") {
		name, value, found := strings.Cut(line, ":")
		if !found {
			return nil, usage(errors.New("-H takes 'Name: value', with a colon"))
		}
		if err := config.AddHeader(header, name, value); err != nil {
			return nil, usage(fmt.Errorf("-H: %w", err))
		}
	}
	return header, nil
}

var (
	hostLike  = regexp.MustCompile(`(?i)^([^/@]*@)?(localhost|([a-z0-9-]+\.)+[a-z]{2,}|\d+(\.\d+){3})(:\d+)?($|[/?])`)
	withLogin = regexp.MustCompile(`^([^/:@]+):[^/\\]*@`)
	fileLike  = regexp.MustCompile(`(?i)^[^/?]*\.(jsonl?|ndjson|csv|tsv|txt|ya?ml)$`)
)

func findSample(path, shown string) (importer.Source, error) {
	shown = withLogin.ReplaceAllString((*httpx.Redactor)(nil).URL(shown), "$1:"+httpx.Mask+"@")
	switch info, err := os.Stat(path); {
	case err != nil && hostLike.MatchString(shown) && !fileLike.MatchString(shown):
		return nil, usage(fmt.Errorf("there is no file %s; did you mean https://%[1]s?", shown))
	case err != nil:
		return nil, usage(fmt.Errorf("cannot read the sample %s: %w", shown, errors.Unwrap(err)))
	case info.IsDir():
		return nil, usage(fmt.Errorf("%s is a folder; a sample is one saved page", shown))
	}
	return importer.Sample{Name: shown, Open: func() (io.ReadCloser, error) { return os.Open(path) }}, nil
}

// interruptible lets Ctrl-C end a read that would otherwise wait for input for ever.
func interruptible(ctx context.Context, in io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}
