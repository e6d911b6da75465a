package report

import (
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A Start is what the init command did.
type Start struct {
	File, Next string
	Variables  []string
	HasHeaders bool // some of the variables stand for headers
	Bridged    bool
	Paging     importer.Paging
	Unfollowed bool // there may be more pages, and no way to them was found
	Inference  *mapping.Inference
	ID         *mapping.Candidate // nil if there is none
	Findings   []validate.Finding // of the pages that were read
}

// Started words it.
func Started(lang validate.Lang, s Start) string {
	v, rows := inLang(lang), itoa(s.Inference.Rows)
	lines := []string{v.say("Wrote {1}: {2:field|fields}, inferred from {3:row|rows}.",
		"{1} geschrieben: {2:Feld|Felder}, abgeleitet aus {3:Zeile|Zeilen}.",
		s.File, itoa(len(s.Inference.Mapping.Fields)), rows)}
	if id := s.ID; id != nil {
		line := v.say("source_id is {1}: filled in {2:} and unique in {3:} of {4:}.",
			"source_id ist {1}: gefüllt in {2:} und eindeutig in {3:} von {4:}.",
			strings.Join(id.From, " + "), itoa(id.Filled), itoa(id.Unique), rows)
		if !id.Named {
			line += v.say(" That is a guess, so check it.", " Das ist geraten, also bitte prüfen.")
		}
		lines = append(lines, line)
	} else {
		lines = append(lines, v.say("No field can be the source_id.", "Kein Feld eignet sich als source_id."))
	}
	if line := v.pagingFound(s); line != "" {
		lines = append(lines, line)
	}
	if len(s.Inference.Unchecked) > 0 {
		lines = append(lines, v.say("The rows have too many keys, so some are left out; the file names them.",
			"Die Zeilen haben zu viele Schlüssel, deshalb fehlen einige; die Datei nennt sie."))
	}
	for _, lowering := range s.Inference.Lowerings {
		lines = append(lines, v.lowered(lowering))
	}
	for _, f := range s.Findings {
		lines = append(lines, v.severity(f)+" "+f.Code+": "+f.Message)
	}
	if s.Bridged {
		lines = append(lines, v.say("Flyo cannot read this source directly. Import it here, and point Flyo at flyo-import serve.",
			"Flyo kann diese Quelle nicht direkt lesen. Die Quelle hier importieren und Flyo auf flyo-import serve richten."))
	}
	if len(s.Variables) > 0 {
		lines = append(lines, v.say("Credentials stay out of the file. Set: {1}",
			"Zugangsdaten stehen nicht in der Datei. Bitte setzen: {1}", strings.Join(s.Variables, ", ")))
	}
	if s.HasHeaders {
		lines = append(lines, v.say(`A header's variable holds the whole value, with any "Bearer " at its start.`,
			`Die Variable eines Headers enthält den ganzen Wert, auch ein "Bearer " am Anfang.`))
	}
	lines = append(lines, v.say("Next: {1}", "Weiter mit: {1}", s.Next))
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}

func (v view) pagingFound(s Start) string {
	switch {
	case s.Unfollowed:
		return v.say(
			"There may be more pages, and no way to them was found. Fill in source.paging; the file shows how.",
			"Es kann weitere Seiten geben, aber kein Weg dorthin wurde gefunden. Bitte source.paging ausfüllen; die Datei zeigt wie.")
	case s.Paging.Style != "":
		return v.say(`Further pages are asked for with the parameter "{1}".`,
			`Weitere Seiten werden mit dem Parameter "{1}" abgerufen.`, s.Paging.Parameter)
	case s.Paging.Next != "":
		return v.say(`The next page's URL is taken from "{1}".`, `Die URL der nächsten Seite steht unter "{1}".`, s.Paging.Next)
	}
	return ""
}

func (v view) lowered(l mapping.Lowering) string {
	fields := strings.Join(l.Fields, ", ")
	if l.NeedsZone {
		return v.say("The times in {1} break {2} and name no time zone. Their rows are invalid until you set both; the file shows how.",
			"Die Zeiten in {1} verletzen {2} und nennen keine Zeitzone. Ihre Zeilen sind ungültig, bis beides gesetzt ist; die Datei zeigt wie.",
			fields, l.Code)
	}
	return v.say("{2} is lowered to a warning, so that the times in {1} are read. Flyo itself would not take them as they are.",
		"{2} ist zur Warnung herabgestuft, damit die Zeiten in {1} gelesen werden. Flyo selbst würde sie so nicht übernehmen.", fields, l.Code)
}
