package httpx

import (
	"net/url"
	"slices"
	"strings"
)

// Values returns what the redactor searches free text for.
func (r *Redactor) Values() []string { return r.values }

// With returns a redactor that knows one more secret, and leaves r as it is.
func (r *Redactor) With(secret string) *Redactor {
	more := *r
	more.values = slices.Clone(r.values)
	more.Secret(secret)
	return &more
}

// Redact cleans text with the client's redactor.
func (c *Client) Redact(text string) string { return c.config.Redactor.Text(text) }

// Escape percent-encodes a value for any place in a URL.
func Escape(value string) string {
	if value == "." || value == ".." { // a server would take these for steps in the path
		return strings.Repeat("%2E", len(value))
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}
