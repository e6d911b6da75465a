package report

import (
	"strings"

	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A Start is what the init command did.
type Start struct {
	File, Next string
	Variables  []string
	Bridged    bool
	Inference  *mapping.Inference
	ID         *mapping.Candidate // nil if there is none
	Findings   []validate.Finding // of the pages that were read
}

// Started words it.
func Started(lang validate.Lang, s Start) string {
	v, rows := inLang(lang), itoa(s.Inference.Rows)
	lines := []string{v.say("Wrote {1}: {2:field|fields}, inferred from {3:row|rows}.", "{1} geschrieben: {2:Feld|Felder}, abgeleitet aus {3:Zeile|Zeilen}.",
		s.File, itoa(len(s.Inference.Mapping.Fields)), rows)}
	if id := s.ID; id != nil {
		line := v.say("source_id is {1}: filled in {2:} and unique in {3:} of {4:}.", "source_id ist {1}: gefüllt in {2:} und eindeutig in {3:} von {4:}.",
			strings.Join(id.From, " + "), itoa(id.Filled), itoa(id.Unique), rows)
		if !id.Named {
			line += v.say(" That is a guess, so check it.", " Das ist geraten, also bitte prüfen.")
		}
		lines = append(lines, line)
	} else {
		lines = append(lines, v.say("No field can be the source_id.", "Kein Feld eignet sich als source_id."))
	}
	for _, f := range s.Findings {
		lines = append(lines, v.severity(f)+" "+f.Code+": "+f.Message)
	}
	if s.Bridged {
		lines = append(lines, v.say("Flyo cannot read this source directly. Import it here, and point Flyo at flyo-import serve.",
			"Flyo kann diese Quelle nicht direkt lesen. Sie hier importieren und Flyo auf flyo-import serve richten."))
	}
	if len(s.Variables) > 0 {
		lines = append(lines, v.say("Credentials stay out of the file. Set: {1}", "Zugangsdaten stehen nicht in der Datei. Bitte setzen: {1}", strings.Join(s.Variables, ", ")))
	}
	lines = append(lines, v.say("Next: {1}", "Weiter mit: {1}", s.Next))
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}
