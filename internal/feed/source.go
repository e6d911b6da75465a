package feed

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
)

// IsURL tells a URL from the name of a file.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// newSource chooses between the command's source and the config's. It also returns the credentials that go with it.
func (f *Feed) newSource(shape config.Shape) (importer.Source, []httpx.Credential, error) {
	report, err := f.config.Report.Get()
	hasWindow := !f.overrides.From.IsZero() || !f.overrides.To.IsZero()
	switch {
	case report != nil && f.overrides.Source == "" && err != nil:
		return nil, nil, err
	case report != nil && f.overrides.Source == "":
		return f.newOrder(report, shape)
	case hasWindow:
		return nil, nil, errors.New("--from and --to set the window of a source.report")
	}
	source, credentials, err := f.newPlainSource(shape)
	if report != nil && err == nil {
		source = asDelta{source} // a saved report is still only a window
	}
	return source, credentials, err
}

type asDelta struct{ importer.Source }

func (s asDelta) Describe() importer.Description {
	about := s.Source.Describe()
	about.Delta = true
	return about
}

func (f *Feed) newPlainSource(shape config.Shape) (importer.Source, []httpx.Credential, error) {
	login, err := f.login()
	if err != nil {
		return nil, nil, err
	}
	configured, _ := f.config.URL.Get()
	location := cmp.Or(f.overrides.Source, configured.Raw)
	if location == "" {
		return nil, nil, fmt.Errorf("name a source: flyo-import %s URL, or source.url in %s",
			f.overrides.Command, cmp.Or(f.config.Path, config.DefaultFile))
	}
	if !IsURL(location) {
		sample, err := f.newSample(location)
		return withShape(sample, shape), []httpx.Credential{login}, err
	}

	request, err := f.config.Request.Get()
	endpoint := importer.Endpoint{
		URL: location, Header: f.overrides.Header, Method: request.Method, Body: request.Body, Bridged: login.OAuth2 != nil,
	}
	endpoint.Parallel = cmp.Or(f.overrides.Parallel, request.Parallel)
	if tell := f.overrides.OnSlowRead; tell != nil && request.Interval == 0 {
		endpoint.CouldBeParallel = func(waited time.Duration) { tell(f.Name(), waited) }
	}
	own := httpx.Credential{URL: location, Header: f.overrides.Header, Interval: request.Interval}
	return withShape(endpoint, shape), []httpx.Credential{login, own}, err
}

// withShape returns an endpoint or a sample that is read in that way.
func withShape(source importer.Source, shape config.Shape) importer.Source {
	switch source := source.(type) {
	case importer.Endpoint:
		source.Format = shape.Format.Decoder()
		source.Streamed = shape.Format.Kind().Streamed
		source.Paging = shape.Paging
		source.MaxPages = shape.MaxPages
		return source
	case importer.Sample:
		source.Format = shape.Format.Decoder()
		source.Paging = shape.Paging
		return source
	}
	return source
}

// configuredLogin returns source.headers and source.auth, for a URL.
func (f *Feed) configuredLogin(url config.URL) (httpx.Credential, error) {
	header, headerErr := f.config.Header.Get()
	grant, authErr := f.config.Auth.Get()
	return httpx.Credential{URL: url.Raw, Masked: url.Masked, Header: header, OAuth2: grant}, cmp.Or(headerErr, authErr)
}

// login returns the configured credentials that this command may send. They belong
// to the configured URL: a source on another origin gets none, and needs none of their variables.
func (f *Feed) login() (httpx.Credential, error) {
	configured, urlErr := f.config.URL.Get()
	login, loginErr := f.configuredLogin(configured)
	report, _ := f.config.Report.Get()
	given := f.overrides.Source
	hasLogin := len(login.Header) > 0 || login.OAuth2 != nil
	switch {
	case given == "":
		return login, cmp.Or(urlErr, loginErr)
	case !IsURL(given) && (urlErr != nil || loginErr != nil):
		return httpx.Credential{}, nil
	case !IsURL(given):
		return login, nil // for the files of a saved page
	case urlErr != nil && hasLogin:
		return httpx.Credential{}, urlErr // there is no telling whether they belong to the given URL
	case !IsURL(configured.Raw) && report == nil:
		return f.configuredLogin(config.URL{Raw: given})
	case urlErr == nil && sameOrigin(given, configured.Raw):
		return login, loginErr
	}
	return httpx.Credential{}, nil
}

func sameOrigin(a, b string) bool {
	first, errA := httpx.Parse(a)
	second, errB := httpx.Parse(b)
	return errA == nil && errB == nil && httpx.SameOrigin(first, second)
}
