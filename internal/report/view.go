package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// A view words a report in its language, for all the formats that people read.
type view struct {
	*importer.Report
	colour bool
}

func (v view) say(en, de string, args ...string) string {
	return validate.Text{EN: en, DE: de}.With(args...).In(v.Lang)
}

var itoa = strconv.Itoa

// Printable spells out the characters that could steer a terminal or reorder a line.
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
	return out.String()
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

func (v view) mark() string {
	if v.OK {
		return "✓"
	}
	return "✗"
}

func (v view) verdict() string {
	args := []string{itoa(v.Rows.Valid), itoa(v.Rows.Read), v.Source.URL, itoa(v.Source.Pages)}
	var line string
	switch {
	case v.Source.Delta && v.Source.Complete && v.Rows.Read == 0:
		return v.say("No rows came from {3} this time", "Diesmal kamen keine Zeilen von {3}", args...)
	case (v.Source.Bridged || v.Source.Delta) && v.Rows.Read == 0:
		return v.say("Nothing could be read from {3}", "Von {3} liess sich nichts lesen", args...)
	case v.Source.Bridged || v.Source.Delta:
		line = v.say("{1:} of {2:row|rows} from {3} can be imported ({4:page|pages}", "{1:} von {2:Zeile|Zeilen} von {3} lassen sich importieren ({4:Seite|Seiten}", args...)
	case v.Rows.Read == 0:
		return v.say("Flyo would import nothing from {3}", "Flyo würde nichts von {3} importieren", args...)
	case v.Source.AdvertisedRows != nil && *v.Source.AdvertisedRows > v.Rows.Read:
		args[1] = itoa(*v.Source.AdvertisedRows)
		fallthrough
	case v.Rows.Invalid > 0 || !v.Source.Complete || v.Rows.Read == 1:
		line = v.say("Flyo would import {1:} of {2:row|rows} from {3} ({4:page|pages}", "Flyo würde {1:} von {2:Zeile|Zeilen} von {3} importieren ({4:Seite|Seiten}", args...)
	default:
		line = v.say("Flyo would import all {2:} rows from {3} ({4:page|pages}", "Flyo würde alle {2:} Zeilen von {3} importieren ({4:Seite|Seiten}", args...)
	}
	if !v.Source.Complete {
		line += v.say("; the read is incomplete, so there may be more", "; das Lesen ist unvollständig, es kann also mehr geben")
	}
	line += ")"
	if v.Mapping.IDGuessed {
		line += v.say(`, if "{1}" is the id: that is a guess`, `, falls "{1}" die ID ist: Das ist geraten`, v.Mapping.Fields[0].From[0])
	}
	return line
}

// notes are what a reader must know to trust the verdict.
func (v view) notes() []string {
	var notes []string
	if details := Details(v.Source); details != "" {
		notes = append(notes, Printable(details))
	}
	hasFiles := slices.ContainsFunc(v.Mapping.Fields, func(f importer.FieldSummary) bool { return normalize.Type(f.Type).IsFile() })
	if hasFiles && v.Files == importer.Skip && v.Rows.Read > 0 {
		notes = append(notes, v.say("Files and images were not requested (--files skip).", "Dateien und Bilder wurden nicht abgerufen (--files skip)."))
	}
	ours := func(f importer.FieldSummary) bool {
		return f.Hash || len(f.From) > 1 || f.Default != nil || f.URL != ""
	}
	if slices.ContainsFunc(v.Mapping.Fields, ours) && v.Rows.Read > 0 && !v.Source.Bridged && !v.Source.Delta {
		notes = append(notes, v.say("The mapping has a join, hash, default or url, which Flyo's own may not offer.",
			"Das Mapping hat ein join, hash, default oder url, was das von Flyo vielleicht nicht bietet."))
	}
	if v.Diff != nil && v.Diff.MappingChanged {
		notes = append(notes, v.say("The mapping differs from that of the last import.", "Das Mapping unterscheidet sich von dem des letzten Imports."))
	}
	switch {
	case v.Diff == nil || v.Diff.Applied && v.Diff.Insert+v.Diff.Update+v.Diff.Pruned == 0:
	case v.Diff.Applied:
		notes = append(notes, v.say("The changes are stored.", "Die Änderungen sind gespeichert."))
	case v.Command == "diff":
		notes = append(notes, v.say("Dry run: nothing was stored.", "Probelauf: Nichts wurde gespeichert."))
	case v.Rows.Read > 0:
		notes = append(notes, v.say("Nothing was stored, because of the errors (--all-or-nothing).", "Wegen der Fehler wurde nichts gespeichert (--all-or-nothing)."))
	default:
		notes = append(notes, v.say("Nothing was stored.", "Nichts wurde gespeichert."))
	}
	return notes
}

// Details lists what a source has put on record about a read.
func Details(source importer.SourceSummary) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(source.Details)) {
		parts = append(parts, name+" "+source.Details[name])
	}
	return strings.Join(parts, ", ")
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

// cells returns an example as a table row: where, whose, what was sent, what is wrong.
func (v view) cells(e validate.Example, width int) []string {
	id, sent, detail := e.SourceID, string(e.Value), e.Detail
	if e.Row == 0 {
		id = e.URL
	} else if sent == id || sent == `"`+id+`"` {
		sent = ""
	}
	if e.Send != "" {
		detail += v.say(", send {1}", ", besser {1}", e.Send)
	}
	return []string{v.where(e), shorten(Printable(id), 2*width), shorten(Printable(sent), width), Printable(detail)}
}

// plain returns a finding's examples and fix as lines without layout.
func (v view) plain(f validate.Finding) []string {
	var lines []string
	for _, e := range f.Examples {
		lines = append(lines, strings.Join(slices.DeleteFunc(v.cells(e, 80), func(cell string) bool { return cell == "" }), "  "))
	}
	if more := v.more(f); more != "" {
		lines = append(lines, more)
	}
	return append(lines, v.say("fix: {1}", "Abhilfe: {1}", Printable(f.Hint)))
}

// title names a finding in a list of findings from many feeds.
func title(f validate.Finding) string {
	return Printable(strings.TrimSpace(f.Code + " " + cmp.Or(f.Path, f.Field)))
}

func (v view) clause(c validate.Clause) string {
	return map[validate.Clause]string{
		validate.ClauseContentType: v.say("The content type is application/json or text/json", "Der Content-Type ist application/json oder text/json"),
		validate.ClauseArray:       v.say("The body is a non-empty array of objects", "Der Body ist ein nicht leeres Array von Objekten"),
		validate.ClauseSourceID:    v.say("Every row has a stable, unique id", "Jede Zeile hat eine stabile, eindeutige ID"),
		validate.ClausePagination:  v.say("Link headers reach all rows within 100 pages", "Link-Header erreichen alle Zeilen in höchstens 100 Seiten"),
		validate.ClauseFiles:       v.say("File and image URLs lead to files", "Datei- und Bild-URLs führen zu Dateien"),
		validate.ClauseDates:       v.say("Dates are timestamps or can be parsed", "Datumswerte sind Timestamps oder lassen sich parsen"),
		validate.ClauseDatetimes:   v.say("Datetimes are timestamps or ISO 8601", "Zeitpunkte sind Timestamps oder ISO 8601"),
	}[c]
}

func (v view) status(s validate.Status) string {
	switch s {
	case validate.Pass:
		return "✓ " + v.say("pass", "erfüllt")
	case validate.Fail:
		return "✗ " + v.say("fail", "verletzt")
	default:
		return "– " + v.say("not checked", "nicht geprüft")
	}
}
