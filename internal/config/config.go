// Package config reads and writes the YAML file that describes one feed.
package config

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// DefaultFile is read when it exists and no other is named.
const DefaultFile = "flyo.yaml"

// A Config is one file. The zero value stands for no file.
type Config struct {
	Path     string
	Name     Section[string]
	Store    Section[string]
	URL      Section[URL]
	Header   Section[http.Header]
	Auth     Section[*httpx.OAuth2] // nil if there is none
	Request  Section[Request]
	CACert   Section[string]          // a path
	Mapping  Section[mapping.Mapping] // without fields if the file has only a timezone
	Reshape  Section[Reshape]
	Guards   Section[Guards]
	History  Section[History]
	Rules    Section[map[string]validate.Severity]
	Shape    Section[Shape]
	Report   Section[*Report]            // this and the other pointers are nil if the file does not have them
	Files    Section[[]httpx.Credential] // of the fields that build their URL
	Archive  Section[*Archive]
	Flowlyze Section[*Flowlyze]
	DataHub  Section[*DataHub]
	Tasks    Section[Tasks]
	Schedule Section[Schedule] // nil if there is none
	// StaleAfter is how long the feed may go without a complete import, or 0 for any time.
	StaleAfter Section[time.Duration]
	Tokens     Section[[]string] // each opens the served feed
	Secrets    []string          // the values of the variables in URLs and headers
}

// A Section is a part of the config. A variable that is not set is an error
// only for a command that gets the section.
type Section[T any] struct {
	value T
	unset error
}

// Get returns the section's value. Its error names each variable of the section that is not set, one on a line.
func (s Section[T]) Get() (T, error) { return s.value, s.unset }

// WithoutCredentials is for a command that only needs to know which there are. Their variables then need not be set.
func (c *Config) WithoutCredentials() *Config {
	without := *c
	without.Header.unset, without.Auth.unset, without.Files.unset = nil, nil, nil
	return &without
}

// A URL is a configured one, with the form in which it may be shown.
type URL struct{ Raw, Masked string }

// Load reads a config. Its error has a line of the form "file:line: what is wrong" for each
// independent mistake, in the order of the file. Text that is not valid YAML gives only one.
func Load(path string) (*Config, error) {
	text, err := readText(path, maxBytes+utf8.UTFMax)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	c := &Config{Path: path}
	if err := c.parse(string(text)); err != nil {
		return nil, err
	}
	return c, nil
}

// ReadText reads a file that a person may have saved with a byte order mark.
func ReadText(path string) ([]byte, error) { return readText(path, math.MaxInt64) }

func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(AsText(file), limit))
}

// AsText is [ReadText] for a file that is read as it goes.
func AsText(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func (c *Config) locate(err error) error {
	return fmt.Errorf("%s:%w", c.Path, err)
}

func (c *Config) parse(text string) error {
	if len(text) > maxBytes {
		return c.locate(&lineError{1, tooLarge})
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return c.locate(&lineError{i + 1, "the text is not UTF-8; save the file as UTF-8"})
		}
	}
	root, err := parseTree(text)
	if err != nil {
		return c.locate(err)
	}
	r := &reader{}
	r.keys(root, "name", "source", "store", "timezone", "lookups", "transform", "mapping", "rules", "expect", "prune", "history", "schedule",
		"stale_after", "tokens", "tasks", "services", "archive", "flowlyze", "datahub")
	source := root.get("source")
	if !source.empty() && source.kind == scalarNode {
		r.fail(source, "expected keys; write the URL as source: {url: …}")
	}
	r.keys(source, sourceKeys()...)

	c.Name = section(c, r, func() string { return r.text(root.get("name")) })
	c.Store = section(c, r, func() string { return c.beside(r.secret(root.get("store"))) })
	c.URL = section(c, r, func() URL {
		url := r.url(source.get("url"))
		url.Raw = c.beside(url.Raw)
		return url
	})
	c.Header = section(c, r, func() http.Header { return r.header(source.get("headers")) })
	c.Auth = section(c, r, func() *httpx.OAuth2 { return r.auth(source) })
	c.CACert = section(c, r, func() string { return c.beside(r.text(source.get("ca_cert"))) })
	c.Request = section(c, r, func() Request { return r.request(source) })
	c.Mapping = section(c, r, func() mapping.Mapping { return r.mapping(root) })
	c.Reshape = section(c, r, func() Reshape { return r.reshape(root) })
	c.Guards = section(c, r, func() Guards { return r.guards(root) })
	c.History = section(c, r, func() History { return r.history(root.get("history")) })
	c.Rules = section(c, r, func() map[string]validate.Severity { return r.rules(root.get("rules")) })
	c.Shape = section(c, r, func() Shape { return r.shape(source) })
	c.Report = section(c, r, func() *Report { return r.report(source) })
	c.Files = section(c, r, func() []httpx.Credential { return r.fileCredentials(root) })
	c.Archive = section(c, r, func() *Archive { return r.archive(root, c.beside) })
	c.Flowlyze = section(c, r, func() *Flowlyze { return r.flowlyze(root.get("flowlyze")) })
	c.DataHub = section(c, r, func() *DataHub { return r.dataHub(root.get("datahub")) })
	c.Schedule = section(c, r, func() Schedule { return r.schedule(root) })
	c.StaleAfter = section(c, r, func() time.Duration { return r.staleAfter(root) })
	c.Tokens = section(c, r, func() []string { return r.tokens(root.get("tokens")) })
	c.Tasks = section(c, r, func() Tasks { return r.tasks(root, c.beside) })
	c.Secrets = r.secrets
	return join(c.Path, r.mistakes)
}

func section[T any](c *Config, r *reader, read func() T) Section[T] {
	value := read()
	s := Section[T]{value: value, unset: join(c.Path, r.unset)}
	r.unset = nil
	return s
}

func (r *reader) url(n *node) URL {
	return URL{strings.TrimSpace(r.secret(n)), strings.TrimSpace(r.masked(n))}
}

// beside makes a path in the config relative to the config, and leaves a URL alone.
func (c *Config) beside(location string) string {
	if location == "" || location == "-" || strings.Contains(location, "://") || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(filepath.Dir(c.Path), location)
}

// OtherFiles returns the paths of the scripts and the certificates that the config names.
func (c *Config) OtherFiles() []string {
	paths := []string{c.CACert.value}
	for _, task := range c.Tasks.value.List {
		paths = append(paths, task.Script)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// DefaultName is the feed's name when none is set: the file's, less its extension.
func DefaultName(path string) string {
	if path == "" {
		path = DefaultFile
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// DefaultStore is the store's path when none is chosen.
func (c *Config) DefaultStore() string { return c.beside("flyo.db") }

func (r *reader) rules(n *node) map[string]validate.Severity {
	severities := map[string]validate.Severity{}
	for _, member := range r.members(n) {
		severities[member.key] = validate.Severity(r.text(member))
		rule, err := validate.Lookup(member.key)
		if err == nil && member.isKnown() {
			err = rule.Allows(severities[member.key])
		}
		if err != nil {
			r.add(&node{line: member.line}, err.Error())
		}
	}
	return severities
}
