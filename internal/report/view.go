package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// A view words a report in its language, for all the formats that people read.
type view struct {
	*importer.Report
	colour bool
	// forProvider is set for the pages that are sent to the provider. They name none of our keys, flags and commands.
	forProvider bool
	isOnceFixed bool // the report is the second one of another
}

func (v view) say(en, de string, args ...string) string {
	return validate.Text{EN: en, DE: de}.With(args...).In(v.Lang)
}

var itoa = strconv.Itoa

// The runner of GitHub takes this for the start of a command, anywhere in a line of a job's output.
const runnerCommand, tamedCommand = "##[", `##\u005b`

// Printable spells out the characters that could steer a terminal or a CI runner, or reorder a line.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case steers(r) || r < ' ':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), runnerCommand, tamedCommand)
}

// steers is true of such characters that JSON does not escape by itself.
func steers(r rune) bool {
	return 0x7f <= r && r <= 0x9f || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r > 0x7f && unicode.Is(unicode.Bidi_Control, r)
}

func shorten(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length-1]) + "…"
	}
	return text
}

func (v view) severity(f validate.Finding) string {
	switch {
	case f.Known == f.Count:
		return v.say("known", "bekannt")
	case f.Severity == validate.Error:
		return v.say("error", "Fehler")
	}
	return v.say("warning", "Warnung")
}

func (v view) count(f validate.Finding) string {
	count := v.say("{1:row|rows}", "{1:Zeile|Zeilen}", itoa(f.Count))
	if f.Unit == "page" {
		count = v.say("{1:page|pages}", "{1:Seite|Seiten}", itoa(f.Count))
	}
	if 0 < f.Known && f.Known < f.Count {
		count += v.say(" ({1:} known)", " ({1:} bekannt)", itoa(f.Known))
	}
	return count
}

func (v view) where(e validate.Example) string {
	switch {
	case e.Line > 0 && e.Page == 1:
		return v.say("line {1}", "Zeile {1}", itoa(e.Line))
	case e.Line > 0:
		return v.say("page {1}, line {2}", "Seite {1}, Zeile {2}", itoa(e.Page), itoa(e.Line))
	case e.Row > 0:
		return v.say("page {1}, row {2}", "Seite {1}, Zeile {2}", itoa(e.Page), itoa(e.Row))
	case e.Page > 0:
		return v.say("page {1}", "Seite {1}", itoa(e.Page))
	}
	return ""
}

// more says how many breaches have no example, or nothing.
func (v view) more(f validate.Finding) string {
	if n := len(f.Examples); n == 0 || n >= f.Count || f.Examples[0].Page == 0 {
		return ""
	}
	return v.say("… and {1:} more", "… und {1:} weitere", itoa(f.Count-len(f.Examples)))
}

// idOf puts the provider's own values before an id that we have made of them, since a long cell is cut at its end.
func idOf(e validate.Example) string {
	var values []string
	for path, value := range jsonx.Members(e.IDValues) {
		values = append(values, path+" "+string(value))
	}
	if len(values) == 0 || e.SourceID == "" {
		return cmp.Or(e.SourceID, strings.Join(values, ", "))
	}
	return strings.Join(values, ", ") + " (" + e.SourceID + ")"
}

// cells returns an example as a table row: where, whose, what was sent, what is wrong.
func (v view) cells(e validate.Example, width int) []string {
	id, sent, detail := idOf(e), string(e.Value), e.Detail
	if e.Row == 0 {
		id = e.URL
	} else if sent == e.SourceID || sent == `"`+e.SourceID+`"` {
		sent = ""
	}
	if e.Send != "" {
		detail += v.say(", send {1}", ", besser {1}", e.Send)
	}
	return []string{v.where(e), shorten(Printable(id), 2*width), shorten(Printable(sent), width), Printable(detail)}
}

// plain returns a finding's examples and fix as lines without layout.
func (v view) plain(f validate.Finding) []string {
	lines := v.exampleLines(f)
	if more := v.more(f); more != "" {
		lines = append(lines, more)
	}
	return append(lines, v.fixLines(f)...)
}

func (v view) exampleLines(f validate.Finding) (lines []string) {
	for _, e := range f.Examples {
		lines = append(lines, strings.Join(slices.DeleteFunc(v.cells(e, 80), func(cell string) bool { return cell == "" }), "  "))
	}
	return lines
}

func (v view) fixLines(f validate.Finding) []string {
	lines := []string{v.fixLabel() + " " + Printable(f.Hint)}
	if f.OperatorHint != "" {
		lines = append(lines, v.operatorLabel()+" "+Printable(f.OperatorHint))
	}
	return lines
}

func (v view) fixLabel() string      { return v.say("fix:", "Abhilfe:") }
func (v view) operatorLabel() string { return v.say("on your side:", "auf Ihrer Seite:") }

// title names a finding in a list of findings from many feeds.
func title(f validate.Finding) string {
	return Printable(strings.TrimSpace(f.Code + " " + cmp.Or(f.Path, f.Field)))
}

func (v view) clause(c validate.Verdict) string {
	if c.Clause == validate.ClauseSourceID && !v.Twice && !slices.ContainsFunc(v.Findings, isIDsChanged) {
		return v.say("Every row has a unique id", "Jede Zeile hat eine eindeutige ID")
	}
	return clauseTexts[c.Clause].In(v.Lang)
}

var clauseTexts = map[validate.Clause]validate.Text{
	validate.ClauseContentType: {
		EN: "The content type is application/json or text/json",
		DE: "Der Content-Type ist application/json oder text/json",
	},
	validate.ClausePagination: {
		EN: "Link headers reach all rows within 100 pages",
		DE: "Link-Header erreichen alle Zeilen in höchstens 100 Seiten",
	},
	validate.ClauseArray:     {EN: "The body is a non-empty array of objects", DE: "Der Body ist ein nicht leeres Array von Objekten"},
	validate.ClauseSourceID:  {EN: "Every row has a stable, unique id", DE: "Jede Zeile hat eine stabile, eindeutige ID"},
	validate.ClauseFiles:     {EN: "File and image URLs lead to files", DE: "Datei- und Bild-URLs führen zu Dateien"},
	validate.ClauseDates:     {EN: "Dates are timestamps or can be parsed", DE: "Datumswerte sind Timestamps oder lassen sich parsen"},
	validate.ClauseDatetimes: {EN: "Datetimes are timestamps or ISO 8601", DE: "Zeitpunkte sind Timestamps oder ISO 8601"},
}

func isIDsChanged(f validate.Finding) bool { return f.Code == "ids-changed" }

func (v view) status(s validate.Status) string {
	switch s {
	case validate.Pass:
		if !v.isReadableByFlyo() {
			return v.say("pass", "erfüllt")
		}
		return "✓ " + v.say("pass", "erfüllt")
	case validate.Fail:
		return "✗ " + v.say("fail", "verletzt")
	default:
		return "– " + v.say("not checked", "nicht geprüft")
	}
}
