// Package paging gets from one page of a source to the next, and weighs what
// the pages say about the whole. It makes no requests: its caller does.
package paging

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/validate"
)

// Settings say how a source is paged. The zero value follows Link headers, as the contract does.
type Settings struct {
	Style     string // "page", "offset" or "cursor"; empty for next links
	Parameter string // takes the page number, the offset or the cursor
	InBody    bool   // Parameter is a dotted path in the request's body
	FromZero  bool   // the first page has the number 0
	From      string // the path of the next cursor
	// FromHeader is the header of the next cursor.
	FromHeader string
	End        string // how the server answers past the end: "refused", "repeats", or empty if that is not known

	Next    string // the path of the next page's URL, or of an array of links
	Total   string // the path of the number of rows in all
	NoTotal bool   // the body has none, whatever its keys are called
}

// The values of [Settings.End].
const (
	EndRefused = "refused"
	EndRepeats = "repeats"
)

// How many pages are read at most, unless the config says otherwise.
const (
	ContractPages = 100    // as many as Flyo reads
	BridgedPages  = 10_000 // of a source that Flyo does not read itself
)

// A Request is what differs from page to page.
type Request struct {
	URL  *url.URL
	Body []byte // JSON, or nil
}

// A Page is one response.
type Page struct {
	Number  int
	Request Request
	URL     *url.URL // the one that answered; nil for a saved page
	Status  int
	Header  http.Header
	JSON    []byte // the valid body, or nil if it is not JSON
	RowsAt  string // the path of the rows in JSON; empty if that is their array
	Rows    int
	// Next, if set, is the next URL or nothing, as a caller's own format has found it.
	Next *string
}

// Facts returns what the page says about the whole feed.
func (p *Page) Facts() envelope.Facts {
	response := envelope.Response{Status: p.Status, Header: p.Header, Rows: p.RowsAt}
	if p.RowsAt != "" {
		response.JSON = p.JSON
	}
	return envelope.Read(response)
}

// A Pager is one style of paging, for one read.
type Pager interface {
	First() Request
	// Next says what follows a page. The tally includes that page.
	Next(page *Page, tally *Tally) Step
}

// A Foreseer is a [Pager] that can name the next request before a page's body is checked.
type Foreseer interface {
	Foresee(page *Page) (Request, bool)
}

// A Step is the next request, a problem that ends the read, or with neither a proven end.
type Step struct {
	Next *Request
	// Otherwise is another spelling of Next, to try once if that brings no rows.
	Otherwise *Request
	Problem   *validate.Problem
	Warnings  []validate.Problem
	Ending    Ending
}

// An Ending says how the pages end, where there is more to say than that they do.
type Ending int

// The endings.
const (
	LastPage Ending = iota
	SelfLink
	Cycle
	BadLink // the next URL cannot be requested
)

type style struct {
	name string
	new  func(Settings, Request) Pager
	// evenPages is set if a server fills every page but the last. Cursors often give short pages on the way.
	evenPages bool
	// maxEmpty is how many empty pages in a row may still be followed by rows.
	maxEmpty int
}

const (
	usualMaxEmpty = 5
	// A server that filters as it scans may send many empty pages, each with a new cursor.
	cursorMaxEmpty = 100
)

// The name of a style is the key in source.paging that chooses it.
var styles = []style{
	{name: "page", new: newPageNumbers, evenPages: true, maxEmpty: usualMaxEmpty},
	{name: "offset", new: newOffsets, evenPages: true, maxEmpty: usualMaxEmpty},
	{name: "cursor", new: newCursors, maxEmpty: cursorMaxEmpty},
}

// styleNamed returns one without a pager for links, and for a name that is unknown.
func styleNamed(name string) style {
	for _, s := range styles {
		if s.name == name {
			return s
		}
	}
	return style{maxEmpty: usualMaxEmpty}
}

// Styles returns the names of the styles that set a parameter.
func Styles() []string {
	var names []string
	for _, s := range styles {
		names = append(names, s.name)
	}
	return names
}

// New returns the pager for one read. With strict, it also warns of links that Flyo may not follow.
func New(settings Settings, first Request, strict bool) (Pager, error) {
	if settings.Style == "" {
		return newLinks(settings, first, strict), nil
	}
	if s := styleNamed(settings.Style); s.new != nil && settings.Parameter != "" {
		return s.new(settings, first), nil
	}
	return nil, fmt.Errorf("paging needs a parameter and a known style, not %q", settings.Style)
}
