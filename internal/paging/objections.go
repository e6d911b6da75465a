package paging

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// Objections returns what speaks against the read being complete. atEnd says
// that the source believes so. Otherwise only the totals have anything to add.
func (t *Tally) Objections(atEnd bool) []validate.Problem {
	problems := slices.Clone(t.missing)
	add := func(p *validate.Problem) {
		if p != nil && !t.isOff(p.Rule) && !slices.ContainsFunc(problems, func(other validate.Problem) bool { return other.Rule == p.Rule }) {
			problems = append(problems, *p)
		}
	}
	add(t.tooFewRows())
	if atEnd {
		add(t.unfollowedSign())
		add(t.tooFewPages())
	}
	return problems
}

var (
	flyoWouldImport = validate.Text{
		EN: "Flyo would import {1:} of {2:row|rows} ({3})",
		DE: "Flyo würde {1:} von {2:Zeile|Zeilen} importieren ({3})",
	}
	rowsWereRead  = validate.Text{EN: "we read {1:} of {2:row|rows} ({3})", DE: "wir haben {1:} von {2:Zeile|Zeilen} gelesen ({3})"}
	pagesWereRead = validate.Text{EN: "we read {1:} of {2:page|pages} ({3})", DE: "wir haben {1:} von {2:Seite|Seiten} gelesen ({3})"}
	headerSays    = validate.Text{
		EN: "the header {1} says that there are more pages: {2}",
		DE: "laut dem Header {1} gibt es weitere Seiten: {2}",
	}
	keySays       = validate.Text{EN: `"{1}" says that there are more pages: {2}`, DE: `laut "{1}" gibt es weitere Seiten: {2}`}
	leavesRowsOut = validate.Text{EN: `"{1}" says that rows were left out`, DE: `laut "{1}" wurden Zeilen weggelassen`}
	fixPartial    = validate.Text{
		EN: "send all rows, on several pages if need be",
		DE: "alle Zeilen senden, wenn nötig auf mehreren Seiten",
	}
	bodyHasLink = validate.Text{EN: `the body has a next URL at "{1}"`, DE: `der Body hat unter "{1}" eine nächste URL`}
	setNext     = validate.Text{EN: `set source.next to "{1}"`, DE: `source.next auf "{1}" setzen`}
	useTheURL   = validate.Text{
		EN: "a saved file is one page; use the source's URL to read them all",
		DE: "eine gespeicherte Datei ist eine Seite; mit der URL der Quelle lassen sich alle lesen",
	}
)

var (
	showsNoEnd = validate.Text{
		EN: "the source is paged by a parameter, and nothing on this page shows that it is the last",
		DE: "die Quelle wird über einen Parameter geblättert, und nichts auf dieser Seite zeigt, dass sie die letzte ist",
	}
	fixShowEnd = validate.Text{EN: "name the number of all rows on each page", DE: "auf jeder Seite die Zahl aller Zeilen nennen"}
)

// UnprovenAlone returns a problem if a saved page, the only one read, is of a feed whose end only a further request would show.
func (t *Tally) UnprovenAlone(facts envelope.Facts) *validate.Problem {
	isCounted := styleNamed(t.settings.Style).evenPages
	if !isCounted || t.ExpectsMore() || t.ShowsEnd() || facts.SuggestsEnd(t.rows) || t.isOff(endUnproven) {
		return nil
	}
	return new(endUnproven.Because(showsNoEnd).FixedBy(fixShowEnd).ForOperator(useTheURL))
}

func (t *Tally) tooFewRows() *validate.Problem {
	count := t.total
	if !t.lacksRows() {
		count = t.estimate
		// An empty page is better proof than an estimate that is a little too high.
		if count == nil || count.N <= t.rows || t.lastRows == 0 && count.N <= t.rows+t.rows/4 {
			return nil
		}
	}
	detail := flyoWouldImport
	if t.bridged {
		detail = rowsWereRead
	}
	return new(totalMismatch.Because(detail, strconv.Itoa(t.rows), strconv.Itoa(count.N), count.Name))
}

func (t *Tally) tooFewPages() *validate.Problem {
	if t.pageCount == nil || t.pageCount.N <= t.pages {
		return nil
	}
	return new(pagesUnfollowed.Because(pagesWereRead, strconv.Itoa(t.pages), strconv.Itoa(t.pageCount.N), t.pageCount.Name))
}

// Programs rely on the code link-malformed for these keys, where nothing is set up to follow them.
var (
	malformedLink = regexp.MustCompile(`(?i)(^|\.)next(_?page)?(_?(url|link))?(\.(href|url))?$`)
	malformedMore = regexp.MustCompile(`(?i)(^|\.)(has_?(more|next(_?page)?)|next(_?page)?(_?(cursor|token))?)$`)
)

func (t *Tally) isMalformedLink(sign envelope.Sign) bool {
	switch {
	case sign.InHeader || t.settings.Style != "" || sign.Name == t.settings.Next:
		return false
	case sign.Kind == envelope.Link && malformedLink.MatchString(sign.Name):
		return true
	}
	return t.settings.Next == "" && malformedMore.MatchString(sign.Name)
}

func (t *Tally) unfollowedSign() *validate.Problem {
	if len(t.signs) == 0 {
		return nil
	}
	rule, sign := pagesUnfollowed, t.signs[0]
	if i := slices.IndexFunc(t.signs, t.isMalformedLink); i >= 0 {
		rule, sign = linkMalformed, t.signs[i]
	}
	p := rule.Because(keySays, sign.Name, sign.Value).FixedBy(pagesUnfollowed.Fix).ForOperator(pagesUnfollowed.OperatorFix)
	switch {
	case sign.Partial:
		p = rule.Because(leavesRowsOut, sign.Name).FixedBy(fixPartial).ForOperator(validate.Text{})
	case sign.InHeader:
		p.Detail = headerSays.With(sign.Name, sign.Value)
	case sign.Name == t.settings.Next || sign.Name == t.settings.From:
		p = p.ForOperator(useTheURL) // a pager would have followed it
	case sign.Kind == envelope.Link:
		p.Detail = bodyHasLink.With(sign.Name)
		p = p.ForOperator(setNext, sign.Name)
	}
	return &p
}

var (
	lacksPath = validate.Text{
		EN: `the first page has no "{1}", and there seem to be more pages`,
		DE: `die erste Seite hat kein "{1}", und es scheint weitere Seiten zu geben`,
	}
	lacksPathNear = validate.Text{
		EN: `the first page has no "{1}", and there seem to be more pages; the nearest path is "{2}"`,
		DE: `die erste Seite hat kein "{1}", und es scheint weitere Seiten zu geben; der ähnlichste Pfad ist "{2}"`,
	}
	fixLostKey = validate.Text{
		EN: "if the paging of this API has changed, say how it works now",
		DE: "falls sich die Seitenaufteilung dieser API geändert hat, mitteilen, wie sie jetzt funktioniert",
	}
	correctPath = validate.Text{EN: "correct {1}", DE: "{1} korrigieren"}
)

// missingPaths returns an error for each configured path that a first page lacks, though it does not seem to be the only one.
func (t *Tally) missingPaths(page *Page, facts envelope.Facts) (problems []validate.Problem) {
	hasNextHeader := slices.ContainsFunc(t.configuredSigns(page), func(sign envelope.Sign) bool { return sign.InHeader })
	for _, configured := range []struct {
		key, path string
		rule      *validate.Rule
	}{
		{"source.total", t.settings.Total, totalMismatch},
		{"source.next", t.settings.Next, t.ruleForNext(facts)},
		{"source.paging.from", t.settings.From, pagesUnfollowed},
	} {
		headerWillDo := configured.key == "source.next" && hasNextHeader
		if configured.path == "" || headerWillDo || t.isOff(configured.rule) || jsonx.At(page.JSON, configured.path) != nil {
			continue
		}
		nearest := envelope.Nearest(page.JSON, page.RowsAt, configured.path)
		if !facts.SuggestsMore(page.Rows) && !hasNextHeader && !isMistyped(configured.rule, page, facts, nearest) {
			continue
		}
		if signs := facts.Announces(); nearest == "" && configured.rule != totalMismatch && len(signs) > 0 && !signs[0].InHeader {
			nearest = signs[0].Name
		}
		p := configured.rule.Because(lacksPath, configured.path)
		if nearest != "" {
			p.Detail = lacksPathNear.With(configured.path, nearest)
		}
		problems = append(problems, p.FixedBy(fixLostKey).ForOperator(correctPath, configured.key))
	}
	return append(problems, t.missingHeader(page, facts)...)
}

func (t *Tally) missingHeader(page *Page, facts envelope.Facts) []validate.Problem {
	name := t.settings.FromHeader
	isMissing := name != "" && page.URL != nil && page.Header.Values(name) == nil
	if !isMissing || !facts.SuggestsMore(page.Rows) || t.isOff(pagesUnfollowed) {
		return nil
	}
	p := pagesUnfollowed.Because(lacksPath, name)
	if signs := facts.Announces(); len(signs) > 0 {
		p.Detail = lacksPathNear.With(name, signs[0].Name)
	}
	return []validate.Problem{p.FixedBy(fixLostKey).ForOperator(correctPath, "source.paging.from_header")}
}

func (t *Tally) ruleForNext(facts envelope.Facts) *validate.Rule {
	if slices.ContainsFunc(facts.Announces(), t.isMalformedLink) {
		return linkMalformed
	}
	return pagesUnfollowed
}

// isMistyped reports whether the nearest path holds what the configured one would on a page that is not the last.
func isMistyped(rule *validate.Rule, page *Page, facts envelope.Facts, nearest string) bool {
	if nearest == "" || facts.SuggestsEnd(page.Rows) {
		return false
	}
	if rule == totalMismatch {
		count := envelope.CountAt(page.JSON, nearest)
		return count != nil && count.N > page.Rows
	}
	value := jsonx.At(page.JSON, nearest)
	return value != nil && value[0] == '"' && !envelope.IsNoCursor(jsonx.String(value))
}
