package importer

import (
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// Options steer one run. Start from [DefaultOptions]: a zero here means zero.
type Options struct {
	validate.Settings
	Feed      string            // the name in the report
	Mapping   mapping.Mapping   // without fields, Lint infers them
	Lookups   []Lookup          // made in this order, before Transform
	Transform Transform         // may be nil
	FailOn    validate.Severity // the least that makes a report not OK; Off for nothing
	Files     FileCheck
	FileCache FileCache // may be nil

	Twice        bool    // Lint reads the source again, to see that ids and values stay
	AllOrNothing bool    // store nothing if there is any error
	Prune        bool    // delete stored rows that a complete read no longer has
	PruneLimit   float64 // unless they are over this percentage of the stored rows that a snapshot delivered
	PruneAlways  int     // so many may go whatever their share
	AllowEmpty   bool    // a snapshot without rows is a complete read
	Expect       Expect
	Force        bool // a guard only warns, and holds nothing back

	Timeout      time.Duration // for each request, body included
	Retries      int
	MaxPageSize  int64          // in bytes, after decompression
	AllowPrivate bool           // follow the provider's URLs to any private address
	RootCAs      *x509.CertPool // nil means the system's
	Credentials  []Credential
	Secrets      []string // further values to keep out of reports and logs
	// Session is for the command line, whose feeds keep their tokens and limits between runs.
	// It stands in for Timeout, Retries, AllowPrivate, RootCAs, Secrets and Log.
	Session *httpx.Session

	Log      *slog.Logger   // gets every request at debug level
	Progress func(Progress) // called as the run goes on, never concurrently
}

// DefaultOptions returns the defaults of the command line.
func DefaultOptions() Options {
	return Options{
		Settings: validate.Settings{Lang: validate.English, Examples: 10},
		FailOn:   validate.Error, Files: Probe, PruneLimit: 25,
		Timeout: 30 * time.Second, Retries: 2, MaxPageSize: 256 << 20,
	}
}

// A FileCheck is how far file and image URLs are followed.
type FileCheck string

// The form of a URL is checked in any case.
const (
	Probe    FileCheck = "probe" // get the first bytes
	Download FileCheck = "download"
	Skip     FileCheck = "skip"
)

// A FileCache remembers the files that have passed, so that a later run need not request them. It must be safe for concurrent use.
type FileCache interface {
	// Recall takes a key that holds neither a URL nor a credential.
	Recall(key string) (content string, found bool)
	Remember(key, content string)
}

// A Credential is a URL that the user configured. Requests to its origin, and
// to no other, carry its header, and its host may be a private one.
type Credential struct {
	URL      string
	Masked   string // URL with *** for its secret parts; needed for those not named like one
	Header   http.Header
	Field    string        // if set, the header is only for the files of this field
	OAuth2   *OAuth2       // if set, a token goes wherever the header goes
	Interval time.Duration // the least time between two requests to its origin
}

// OAuth2 is a client-credentials grant: TokenURL, ClientID, ClientSecret, Scopes and Params.
type OAuth2 = httpx.OAuth2

// Progress counts what a run has done so far.
type Progress struct {
	Pages, Rows         int
	Files, FilesChecked int    // distinct URLs
	Waiting             string // what the source says while it has no rows yet
}

func (o Options) mapped() bool { return len(o.Mapping.Fields) > 0 }

// loweredRules returns the errors that the options make warnings of.
func (o Options) loweredRules() (rules []*validate.Rule) {
	if o.Force {
		rules = slices.DeleteFunc(validate.Rules(), func(rule *validate.Rule) bool { return !rule.IsGuard() })
	}
	if o.AllowEmpty {
		rules = append(rules, emptyArray)
	}
	return rules
}

func (o Options) reshapes() bool { return o.Transform != nil || len(o.Lookups) > 0 }

func (o Options) session() *httpx.Session {
	if o.Session != nil {
		return o.Session
	}
	return httpx.NewSession(httpx.Config{
		Timeout: o.Timeout, Retries: o.Retries, AllowPrivate: o.AllowPrivate, RootCAs: o.RootCAs, Secrets: o.Secrets, Log: o.Log,
	})
}

// credentials returns the configured ones, and last those of the source itself.
func (o Options) credentials(about Description) []httpx.Credential {
	var all []httpx.Credential
	for _, credential := range o.Credentials {
		all = append(all, httpx.Credential(credential))
	}
	for _, lookup := range o.Lookups {
		all = append(all, httpx.Credential{URL: lookup.URL, Field: lookup.Scope()}) // its host may be a private one
	}
	return append(all, httpx.Credential{URL: about.Location, Header: about.Header})
}

func (o Options) check() error {
	switch {
	case o.Timeout <= 0 || o.MaxPageSize <= 0:
		return errors.New("the options need a Timeout and a MaxPageSize; start from DefaultOptions")
	case o.Files != Probe && o.Files != Download && o.Files != Skip:
		return fmt.Errorf("unknown file check %q", o.Files)
	case o.FailOn != validate.Error && o.FailOn != validate.Warning && o.FailOn != validate.Off:
		return fmt.Errorf("unknown severity %q to fail on", o.FailOn)
	}
	return nil
}
