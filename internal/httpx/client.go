// Package httpx is the one HTTP client of the program. It adds what net/http
// leaves to the caller: a timeout that covers the body, retries, an address
// policy, headers that stay on their origin, and errors free of credentials.
package httpx

import (
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// MaxRedirects is how many redirects one request may follow.
const MaxRedirects = 10

// Config sets up a Client.
type Config struct {
	Timeout      time.Duration // for each request, body included
	Retries      int
	AllowPrivate bool
	RootCAs      *x509.CertPool // nil means the system's
	Scopes       []Scope
	Redactor     *Redactor    // for the log; nil redacts by position only
	Log          *slog.Logger // gets every request at debug level; may be nil
}

// A Scope is a URL that the user configured. Its host may be a private one, and
// its headers and userinfo are sent to its origin and to no other.
type Scope struct {
	URL    *url.URL
	Header http.Header
	Name   string // if set, the headers are only for requests that ask for this scope
}

// A Credential is a [Scope] as it was written.
type Credential struct {
	URL, Masked string // see [Redactor.Configured]
	Header      http.Header
	Field       string // the scope's name
}

// Trust adds a scope, and tells the redactor its secrets.
func (c *Config) Trust(credential Credential) {
	c.Redactor.Configured(credential.URL, credential.Masked)
	c.Redactor.Header(credential.Header)
	if u, err := Parse(credential.URL); err == nil {
		c.Scopes = append(slices.Clip(c.Scopes), Scope{u, credential.Header, credential.Field})
	}
}

// A Client is safe for concurrent use.
type Client struct {
	config Config
	routes *routes
	gate   gate
}

// New returns a client. Close it to drop its idle connections.
func New(config Config) *Client {
	return &Client{config: config, routes: newRoutes(config)}
}

// Close drops the idle connections.
func (c *Client) Close() { c.routes.close() }

// A Result describes how a request was answered.
type Result struct {
	URL     *url.URL // the one that answered, after redirects
	Retried *Error   // the last failure that was tried again, if any
}

// Do sends the request and passes a 2xx response to read, which may be called
// again after the body broke off. A failure of the request is an *Error.
// Anything else is the context's error or read's own.
func (c *Client) Do(ctx context.Context, req Request, read func(*http.Response) error) (Result, error) {
	var result Result
	var err error
	result.Retried, err = c.retry(ctx, func() error {
		result.URL = req.URL
		for range MaxRedirects + 1 {
			next, err := c.hop(ctx, req, result.URL, read)
			if next == nil {
				return err
			}
			result.URL = next
		}
		return &Error{Cause: TooManyRedirects}
	})
	return result, err
}

// hop makes one round trip, and returns where it redirects to, if it does.
// http.Client is of no use here: it forwards headers and adds a Referer.
func (c *Client) hop(ctx context.Context, req Request, target *url.URL, read func(*http.Response) error) (next *url.URL, err error) {
	if req.Queued {
		leave, err := c.gate.enter(ctx, target.Hostname())
		if err != nil {
			return nil, err
		}
		defer leave()
	}
	timed, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	explain := func(err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case timed.Err() != nil:
			return &Error{Cause: Timeout, Subject: c.config.Timeout.String()}
		}
		return classify(err, target)
	}

	status, start := 0, time.Now()
	defer func() { c.log(ctx, req.method(), target, status, time.Since(start), err) }()
	response, err := c.routes.roundTrip(c.prepare(timed, req, target)) //nolint:bodyclose // drain does
	if err != nil {
		return nil, explain(err)
	}
	defer drain(response.Body, response.ContentLength)
	status = response.StatusCode

	if location := response.Header.Get("Location"); location != "" && isRedirect(status) && req.method() == http.MethodGet && !req.Raw {
		return Resolve(target, location)
	}
	if status/100 != 2 && !req.Raw {
		return nil, &Error{Cause: Status, Status: status, retryAfter: response.Header.Get("Retry-After")}
	}
	response.Body = explained{response.Body, explain}
	return nil, read(response)
}

func (c *Client) log(ctx context.Context, method string, target *url.URL, status int, took time.Duration, err error) {
	if c.config.Log == nil || !c.config.Log.Enabled(ctx, slog.LevelDebug) {
		return
	}
	attrs := []slog.Attr{
		slog.String("url", c.config.Redactor.URL(target.String())),
		slog.Int("status", status),
		slog.Duration("took", took.Round(100*time.Microsecond)),
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Cause != Status {
		attrs = append(attrs, slog.String("error", c.config.Redactor.Text(failure.Error())))
	}
	c.config.Log.LogAttrs(ctx, slog.LevelDebug, method, attrs...)
}

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}
