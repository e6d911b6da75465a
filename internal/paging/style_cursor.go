package paging

import (
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// cursors sends back a value that each page gives.
type cursors struct {
	parameter
	settings  Settings
	sent      string // the last one
	asItCame  *Request
	isEncoded bool // the server's cursors are percent-encoded already
}

func newCursors(settings Settings, first Request) Pager {
	return &cursors{parameter: parameterOf(settings, first), settings: settings}
}

var percentEncoded = regexp.MustCompile(`^[\w.~=+/,:*-]*(%[0-9A-Fa-f]{2}[\w.~=+/,:*-]*)+$`)

func (c *cursors) Next(page *Page, tally *Tally) Step {
	cursor := cursorOf(c.settings, page)
	text := jsonx.String(cursor)
	repeatsOnEmptyPage := page.Rows == 0 && text == c.sent
	if cursor == nil || repeatsOnEmptyPage || tally.FlagsEnd() {
		return Step{}
	}
	c.sent = text
	if c.asItCame != nil && page.Request.URL == c.asItCame.URL {
		c.isEncoded = true
	}
	switch {
	case c.inBody || !percentEncoded.MatchString(text):
		return Step{Next: c.with(cursor)}
	case c.isEncoded:
		return Step{Next: c.withEncoded(text)}
	}
	c.asItCame = c.withEncoded(text)
	return Step{Next: c.with(cursor), Otherwise: c.asItCame}
}

// cursorOf returns the JSON of a page's cursor, or nil if it has none.
func cursorOf(settings Settings, page *Page) []byte {
	cursor := envelope.ElementText(jsonx.At(page.JSON, settings.From))
	if settings.FromHeader != "" {
		cursor = jsonx.Quote(page.Header.Get(settings.FromHeader))
	}
	text := jsonx.String(cursor)
	isRowID := strings.Contains("."+settings.From, "."+jsonx.LastElement+".")
	if isRowID && (text == "0" || text == "-1") {
		return cursor
	}
	if envelope.IsNoCursor(text) {
		return nil
	}
	return cursor
}
