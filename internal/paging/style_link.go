package paging

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// links follows the URL that each page gives, in its Link header or in its body.
type links struct {
	first  Request
	path   string // in the body; empty for the header alone
	strict bool
	seen   map[string]int // the page that each URL gave
}

func newLinks(settings Settings, first Request, strict bool) *links {
	return &links{first: first, path: settings.Next, strict: strict, seen: map[string]int{}}
}

var (
	nextIs        = validate.Text{EN: "next is {1}", DE: "next ist {1}"}
	nextIsEarlier = validate.Text{EN: "next is page {1} again", DE: "next ist wieder Seite {1}"}
	linkHeaderIs  = validate.Text{EN: "Link: {1}", DE: "Link: {1}"}
	holdsNoURL    = validate.Text{EN: `"{1}" holds {2}, which is no URL`, DE: `"{1}" enthält {2}, keine URL`}
	useCursor     = validate.Text{
		EN: "for a cursor or a page number, use source.paging in place of source.next",
		DE: "für einen Cursor oder eine Seitenzahl source.paging statt source.next verwenden",
	}
)

func (l *links) First() Request { return l.first }

func (l *links) Foresee(page *Page) (Request, bool) {
	if step := l.Next(page, nil); step.Next != nil {
		return *step.Next, true
	}
	return Request{}, false
}

func (l *links) Next(page *Page, _ *Tally) Step {
	l.seen[httpx.Identity(page.Request.URL)] = page.Number
	l.seen[httpx.Identity(page.URL)] = page.Number
	written, problem := l.find(page)
	if written == "" {
		return Step{Problem: problem}
	}
	target, err := httpx.Resolve(page.URL, written)
	if err != nil {
		invalid, _ := check.Request(requestFailed, err)
		return Step{Problem: &invalid, Ending: BadLink}
	}

	var step Step
	if l.strict && !strings.HasPrefix(strings.ToLower(written), target.Scheme+"://") {
		step.Warnings = append(step.Warnings, linkRelative.Because(nextIs, written).Sending(target.String()))
	}
	if !httpx.SameOrigin(page.URL, target) {
		step.Warnings = append(step.Warnings, linkOrigin.Because(nextIs, target.String()))
	}
	switch earlier := l.seen[httpx.Identity(target)]; earlier {
	case 0:
		step.Next = &Request{URL: target, Body: l.first.Body}
	case page.Number:
		step.Ending = SelfLink
		step.Warnings = append(step.Warnings, selfLink.Because(nextIs, target.String()))
	default:
		step.Ending = Cycle
		step.Problem = new(pageCycle.Because(nextIsEarlier, strconv.Itoa(earlier)))
	}
	return step
}

// find returns the next URL as it is written, or nothing. The body's, if it has that key, goes before the header's.
func (l *links) find(page *Page) (string, *validate.Problem) {
	if page.Next != nil {
		return *page.Next, nil
	}
	if value := l.valueIn(page); value != nil {
		target, isURL := linkIn(value)
		if !isURL {
			return "", new(linkMalformed.Because(holdsNoURL, l.path, jsonx.String(value)).ForOperator(useCursor))
		}
		return target, nil
	}
	next := httpx.NextLink(page.Header.Values("Link"), page.URL)
	switch {
	case next.Malformed != "":
		return "", new(linkMalformed.Because(linkHeaderIs, next.Malformed))
	case next.Found:
		return cmp.Or(next.Target, page.URL.String()), nil // <> is the page itself
	}
	return "", nil
}

func (l *links) valueIn(page *Page) []byte {
	if l.path == "" {
		return nil
	}
	return jsonx.At(page.JSON, l.path)
}

// linkIn reads a URL, an object with an href, or an array of links. The target is empty if there is no next page.
func linkIn(value []byte) (target string, isURL bool) {
	text := strings.TrimSpace(jsonx.String(value))
	switch {
	case jsonx.IsArray(value):
		return envelope.NextInList(value), true
	case jsonx.IsObject(value) && jsonx.At(value, "href") != nil:
		return linkIn(jsonx.At(value, "href"))
	case jsonx.IsObject(value) && jsonx.At(value, "@href") != nil:
		return linkIn(jsonx.At(value, "@href"))
	case jsonx.IsObject(value) && jsonx.At(value, "#text") != nil:
		return linkIn(jsonx.At(value, "#text"))
	case text == "" || text == jsonx.Null || text == "false":
		return "", true
	case value[0] == '"' && strings.ContainsAny(text, "/?"):
		return text, true
	}
	return "", false
}
