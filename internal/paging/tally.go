package paging

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// A Tally compares what the pages of one read have said with what they brought.
type Tally struct {
	settings Settings
	bridged  bool
	isOff    func(*validate.Rule) bool

	rows, pages         int
	firstRows, lastRows int
	uneven              bool // rows have followed a short page, as when a server filters each page after it has cut it

	// The highest of each that any page has named. If a total fell during the
	// read, rows have moved to pages that were already read.
	total, estimate, pageCount *envelope.Count
	totalEnds, pageCountEnds   bool   // reaching it shows that the feed has ended
	pageZero                   string // the key by which the first page calls itself page 0

	signs     []envelope.Sign // of more rows, on the last page
	flagsEnd  bool
	nextGone  bool            // a key that led to the next page before is now empty
	leadingOn map[string]bool // those keys
	missing   []validate.Problem
}

// NewTally starts a read. A rule that is off gives no evidence.
func NewTally(settings Settings, bridged bool, isOff func(*validate.Rule) bool) *Tally {
	return &Tally{settings: settings, bridged: bridged, isOff: isOff, leadingOn: map[string]bool{}}
}

// Add takes a page, empty or not, with its facts.
func (t *Tally) Add(page *Page, facts envelope.Facts) {
	t.uneven = t.uneven || page.Rows > 0 && t.lastRows < t.firstRows
	t.rows += page.Rows
	t.pages++
	t.lastRows = page.Rows
	if t.pages == 1 {
		t.firstRows = page.Rows
		t.pageZero = calledPageZero(facts)
		t.missing = t.missingPaths(page, facts)
	}
	if !t.isOff(totalMismatch) {
		t.addTotals(page, facts)
		t.addPageCount(page, facts)
	}
	t.addSigns(page, facts)
}

func calledPageZero(facts envelope.Facts) string {
	for _, position := range facts.Positions {
		if !position.Offset && position.N == 0 {
			return position.Path
		}
	}
	return ""
}

func (t *Tally) addTotals(page *Page, facts envelope.Facts) {
	for _, count := range t.totalsOf(page, facts) {
		if count.Estimate {
			if t.estimate == nil || count.N > t.estimate.N {
				t.estimate = &count
			}
			continue
		}
		isConfigured := !count.InHeader && t.settings.Total != ""
		// A number that grows with each page may be that of the rows so far.
		mayCountOther := count.N == page.Rows || isEcho(count, page) || t.total != nil && t.pages > 1
		ends := !count.AtLeast && (isConfigured || !mayCountOther)
		switch {
		case t.total == nil || count.N > t.total.N:
			t.total = &count
			t.totalEnds = ends
		case count.N == t.total.N && isConfigured:
			t.totalEnds = ends
		}
	}
}

func (t *Tally) totalsOf(page *Page, facts envelope.Facts) []envelope.Count {
	if t.settings.Total == "" && !t.settings.NoTotal {
		return facts.Totals
	}
	var totals []envelope.Count
	configured := envelope.CountAt(page.JSON, t.settings.Total)
	for _, count := range facts.Totals {
		switch {
		case count.InHeader:
			totals = append(totals, count)
		case configured != nil && count.Name == configured.Name:
			configured.Estimate = count.Estimate
		}
	}
	if t.settings.Total != "" && configured != nil {
		totals = append(totals, *configured)
	}
	return totals
}

// isEcho is true of a count that repeats the request's own, as in ?count=50.
func isEcho(count envelope.Count, page *Page) bool {
	return slices.ContainsFunc(queryOf(page.Request.URL), func(pair [2]string) bool {
		return envelope.Fold(pair[0]) == envelope.Fold(count.Name) && pair[1] == strconv.Itoa(count.N)
	})
}

func (t *Tally) addPageCount(page *Page, facts envelope.Facts) {
	if facts.PageCount == nil || t.isOff(pagesUnfollowed) {
		return
	}
	count := *facts.PageCount
	if count.IsIndex && (t.settings.FromZero || t.pageZero != "") {
		count.N++
	}
	if t.pageCount == nil || count.N > t.pageCount.N {
		isInexact := slices.ContainsFunc(facts.Totals, func(total envelope.Count) bool { return total.Estimate || total.AtLeast })
		mayCountRows := count.N == page.Rows && count.N > 1
		hasGrown := t.pageCount != nil
		t.pageCount = &count
		t.pageCountEnds = !isInexact && !mayCountRows && !hasGrown
	}
}

func (t *Tally) addSigns(page *Page, facts envelope.Facts) {
	facts.More = slices.Concat(t.configuredSigns(page), facts.More)
	t.flagsEnd = facts.Last
	t.nextGone = slices.ContainsFunc(facts.NoNext, func(sign envelope.Sign) bool { return t.leadingOn[sign.Name] })
	t.signs = nil
	for _, sign := range facts.Announces() {
		t.leadingOn[sign.Name] = true
		// A cursor that is not called "next" often marks where this page ends, also on the last one.
		isBookmark := sign.MayBeBookmark && (t.pages > 1 || len(facts.NoNext) > 0)
		if !isBookmark && !leadsBack(sign, page) {
			t.signs = append(t.signs, sign)
		}
	}
}

// configuredSigns returns the Link header, and what stands at the paths of the settings, whatever they are called.
func (t *Tally) configuredSigns(page *Page) (signs []envelope.Sign) {
	if t.settings.Next != "" {
		if target, _ := linkIn(jsonx.At(page.JSON, t.settings.Next)); target != "" {
			signs = append(signs, envelope.Sign{Kind: envelope.Link, Name: t.settings.Next, Value: target})
		}
	}
	if cursor := cursorOf(t.settings, page); cursor != nil && t.settings.From != "" {
		signs = append(signs, envelope.Sign{Kind: envelope.Cursor, Name: t.settings.From, Value: jsonx.String(cursor)})
	}
	followsHeader := t.settings.Style == "" && t.settings.Next == "" && page.Next == nil
	if page.URL != nil && !followsHeader {
		if next := httpx.NextLink(page.Header.Values("Link"), page.URL); next.Found {
			signs = append(signs, envelope.Sign{Kind: envelope.Link, Name: "Link", InHeader: true, Value: next.Target})
		}
	}
	return signs
}

// leadsBack is true of a link to the page itself, and of the cursor that it was asked for with.
func leadsBack(sign envelope.Sign, page *Page) bool {
	if page.URL == nil || sign.Kind == envelope.Flag {
		return false
	}
	if sign.Kind == envelope.Link {
		target, err := httpx.Resolve(page.URL, sign.Value)
		return err == nil && slices.Contains([]string{httpx.Identity(page.URL), httpx.Identity(page.Request.URL)}, httpx.Identity(target))
	}
	if _, err := strconv.Atoi(sign.Value); err == nil {
		return false // the next offset may equal the page size in the URL
	}
	inQuery := slices.ContainsFunc(queryOf(page.URL), func(pair [2]string) bool { return pair[1] == sign.Value })
	return inQuery || bytes.Contains(page.Request.Body, jsonx.Quote(sign.Value))
}

// Followed notes that the last page's links and cursors were tried, and led to no further rows. Its flags still count.
func (t *Tally) Followed() {
	t.signs = slices.DeleteFunc(t.signs, func(sign envelope.Sign) bool { return sign.Kind != envelope.Flag })
}

// FlagsEnd reports whether a flag on the last page says that no more follow, and none says otherwise.
func (t *Tally) FlagsEnd() bool { return t.flagsEnd && len(t.signs) == 0 }

// ExpectsMore reports whether anything says that there are rows besides those read.
func (t *Tally) ExpectsMore() bool {
	hasMorePages := t.pageCount != nil && t.pageCount.N > t.pages
	return t.lacksRows() || hasMorePages || len(t.signs) > 0
}

func (t *Tally) lacksRows() bool { return t.total != nil && t.total.N > t.rows }

// ShowsEnd reports whether a flag, the total or the page count proves that the last page was read.
func (t *Tally) ShowsEnd() bool {
	if t.FlagsEnd() {
		return true
	}
	pagesReached := t.pageCountEnds && t.pageCount.N == t.pages
	return !t.ExpectsMore() && (t.ShowsAllRows() || pagesReached || t.nextGone)
}

// MayBePastEnd reports whether a refused or a repeated page, as answer says, shows that the one before it was the last.
func (t *Tally) MayBePastEnd(answer string) bool {
	if t.settings.Style == "" {
		return false // a link promises a page
	}
	fillsItsPages := styleNamed(t.settings.Style).evenPages && !t.uneven
	lastWasShort := fillsItsPages && t.lastRows < t.firstRows
	return t.settings.End == answer || lastWasShort
}

// MaxEmptyPages returns how many empty pages in a row are to be looked behind.
func (t *Tally) MaxEmptyPages() int { return styleNamed(t.settings.Style).maxEmpty }

// ShowsAllRows reports whether a total that can be trusted equals the rows read.
func (t *Tally) ShowsAllRows() bool { return t.totalEnds && t.total.N == t.rows }

// Advertised returns the number of rows that the source has named, or nil.
func (t *Tally) Advertised() *int {
	if t.total == nil || t.total.Vague && t.total.N < t.rows {
		return nil
	}
	return &t.total.N
}
