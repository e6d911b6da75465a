package feed

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/discover"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A Survey is what the init command finds out about a source.
type Survey struct {
	discover.Result
	Header      http.Header
	CanParallel bool               // its pages can be foreseen
	Inference   *mapping.Inference // nil if no row could be read
	Report      *importer.Report   // what is wrong with the pages that were read
}

// Survey finds out how the source is read, and infers a mapping from its first rows.
func (f *Feed) Survey(ctx context.Context) (Survey, error) {
	source := rereadable(f.source)
	found, err := f.discover(ctx, source)
	source, options := f.asDiscovered(source, found)
	survey := Survey{Result: found, Header: f.overrides.Header}
	if endpoint, isEndpoint := source.(importer.Endpoint); isEndpoint {
		endpoint.CouldBeParallel = func(time.Duration) { survey.CanParallel = true }
		source = endpoint
	}
	if err != nil {
		source = failedSource{source, err}
	}
	survey.Inference, survey.Report, err = importer.Infer(ctx, source, options)
	return survey, err
}

func (f *Feed) discover(ctx context.Context, source importer.Source) (discover.Result, error) {
	switch source := source.(type) {
	case importer.Endpoint:
		target, err := httpx.Parse(source.URL)
		if err != nil {
			return discover.Result{}, err
		}
		client := f.Session().Client(Credentials(f.options)...)
		defer client.Close()
		return discover.Endpoint{URL: target, Client: client, MaxSize: f.options.MaxPageSize}.Examine(ctx)
	case importer.Sample:
		file, err := source.Open()
		if err != nil {
			return discover.Result{}, err
		}
		defer func() { _ = file.Close() }()
		head, _, err := discover.ReadHead(file, f.options.MaxPageSize)
		return discover.Saved(head), err
	}
	return discover.Result{}, nil
}

// Credentials returns those of the options, as a client takes them.
func Credentials(options importer.Options) (credentials []httpx.Credential) {
	for _, credential := range options.Credentials {
		credentials = append(credentials, httpx.Credential(credential))
	}
	return credentials
}

// asDiscovered returns the source and the options that the config of init would give.
func (f *Feed) asDiscovered(source importer.Source, found discover.Result) (importer.Source, importer.Options) {
	options := f.optionsFor(found.Shape)
	if found.ContentType != "" {
		options.Severities = map[string]validate.Severity{}
		maps.Copy(options.Severities, f.options.Severities)
		options.Severities["content-type"] = validate.Warning
	}
	if endpoint, isEndpoint := source.(importer.Endpoint); isEndpoint && found.URL != "" {
		endpoint.URL = found.URL
		source = endpoint
	}
	return withShape(source, found.Shape), options
}

// A failedSource reports a failure that has already happened, so that it is not asked again.
type failedSource struct {
	importer.Source
	err error
}

var requestFailed = check.Rule("request-failed")

func (s failedSource) Read(_ context.Context, in *importer.Intake) (importer.Stop, error) {
	p, isTheirs := check.Request(requestFailed, s.err)
	if !isTheirs {
		return "", s.err
	}
	in.Fail(p, importer.Page{Number: 1, URL: s.Describe().Location})
	return importer.StopRequestFailed, nil
}
