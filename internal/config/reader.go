package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/suggest"
)

// A reader takes typed values from nodes. It collects errors and goes on, so that
// a section reads as a plain list of keys. A nil node gives the zero value.
type reader struct {
	mistakes []mistake
	unset    []mistake // the variables of the current section that are not set
	secrets  []string
}

// members returns the members of a map with any keys.
func (r *reader) members(n *node) []*node {
	if n.empty() {
		return nil
	} else if n.kind != mapNode {
		r.fail(n, `expected lines of the form "key: value", with a space after the colon`)
		return nil
	}
	return n.items
}

// keys checks that a map has no keys but these.
func (r *reader) keys(n *node, valid ...string) {
	for _, member := range r.members(n) {
		if !slices.Contains(valid, member.key) {
			r.unknownKey(n, member, valid)
		}
	}
}

func (r *reader) text(n *node) string { return r.expand(n, func(value string) string { return value }) }

// secret is text whose variables are kept out of all output.
func (r *reader) secret(n *node) string {
	return r.expand(n, func(value string) string {
		r.secrets = append(r.secrets, value)
		return value
	})
}

// password is text that is kept out of all output as a whole.
func (r *reader) password(n *node) string {
	r.secrets = append(r.secrets, r.text(n))
	return r.text(n)
}

func (r *reader) masked(n *node) string {
	return r.expand(n, func(string) string { return httpx.Mask })
}

// list takes a single value for a list of one.
func (r *reader) list(n *node) []string {
	if n.empty() {
		return nil
	} else if n.kind != listNode {
		return []string{r.text(n)}
	}
	if len(n.items) == 0 {
		r.fail(n, "the list is empty")
	}
	var texts []string
	for _, item := range n.items {
		texts = append(texts, r.text(item))
	}
	return texts
}

// optionalList is list for a key that may be [].
func (r *reader) optionalList(n *node) []string {
	if !n.empty() && n.kind == listNode && len(n.items) == 0 {
		return nil
	}
	return r.list(n)
}

func (r *reader) flag(n *node) bool {
	switch text := r.text(n); strings.ToLower(text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		r.fail(n, fmt.Sprintf("expected true or false, not %q", text))
	}
	return false
}

// need is text for a key of n that must have a value.
func (r *reader) need(n *node, key string, read func(*node) string) string {
	text := read(n.get(key))
	if text == "" {
		r.lack(n, key, "it needs a value for "+key)
	}
	return text
}

func (r *reader) oneOf(n *node, choices ...string) string {
	text := cmp.Or(r.text(n), choices[0])
	if !slices.Contains(choices, text) {
		r.fail(n, fmt.Sprintf("it cannot be %q%s", text, suggest.OneOf(text, choices)))
	}
	return text
}

func (r *reader) number(n *node, fallback, least, most int) int {
	if n.empty() {
		return fallback
	}
	number, err := strconv.Atoi(r.text(n))
	if err != nil || number < least || number > most {
		r.fail(n, fmt.Sprintf("expected a number from %d to %d, not %q", least, most, r.text(n)))
	}
	return number
}

func (r *reader) duration(n *node, fallback time.Duration) time.Duration {
	if n.empty() {
		return fallback
	}
	d, err := time.ParseDuration(r.text(n))
	if err != nil || d < 0 {
		r.fail(n, fmt.Sprintf("expected a duration such as 30s, 5m or 24h, not %q", r.text(n)))
	}
	return max(d, time.Millisecond)
}

// remote reads the url of n, which must be an HTTP(S) one, and its headers.
func (r *reader) remote(n *node) httpx.Credential {
	r.need(n, "url", r.text)
	url := r.url(n.get("url"))
	if _, err := httpx.Parse(url.Raw); err != nil && url.Raw != "" {
		r.fail(n.get("url"), "expected a URL that starts with https:// or http://")
	}
	remote := httpx.Credential{URL: url.Raw, Masked: url.Masked, Header: r.header(n.get("headers"))}
	// Whatever one remote is sent, no report or job may show, whichever client it comes from.
	known := &httpx.Redactor{}
	known.Configured(remote.URL, remote.Masked)
	known.Header(remote.Header)
	r.secrets = append(r.secrets, known.Values()...)
	return remote
}

func (r *reader) header(n *node) http.Header {
	header := http.Header{}
	for _, member := range r.members(n) {
		if err := AddHeader(header, member.key, r.secret(member)); err != nil {
			// A key with a slip in it may hold the value, so the error names only the line.
			r.add(&node{line: member.line, path: n.path}, err.Error())
		}
	}
	return header
}

// AddHeader checks a header and adds it. Its errors never quote the value.
func AddHeader(header http.Header, name, value string) error {
	// A secret from a file or a CI variable often ends in a line break.
	switch name, value = strings.TrimSpace(name), strings.TrimSpace(value); {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("a header name is letters, digits and dashes, as in %q", "X-Api-Key")
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of the header %s has a line break or another control character", name)
	}
	header.Add(name, value)
	return nil
}

// json returns any value as JSON, with text as its reader of scalars.
func (r *reader) json(n *node, text func(*node) string) json.RawMessage {
	var parts []string
	switch {
	case n.empty():
		return json.RawMessage(jsonx.Null)
	case n.kind == scalarNode && !n.quoted && json.Valid([]byte(strings.ToLower(n.text))):
		return json.RawMessage(strings.ToLower(n.text))
	case n.kind == scalarNode:
		return jsonx.Quote(text(n))
	case n.kind == listNode:
		for _, item := range n.items {
			parts = append(parts, string(r.json(item, text)))
		}
		return json.RawMessage("[" + strings.Join(parts, ",") + "]")
	}
	for _, member := range n.items {
		parts = append(parts, string(jsonx.Quote(member.key))+":"+string(r.json(member, text)))
	}
	return json.RawMessage("{" + strings.Join(parts, ",") + "}")
}
