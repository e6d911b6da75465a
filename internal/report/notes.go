package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// notes are what a reader must know to trust the verdict.
func (v view) notes() []string {
	notes := []string{Printable(details(v.Source)), v.riskNote(), v.reshapeNote(), v.contentTypeNote(), v.filesNote()}
	if v.Diff != nil && v.Diff.MappingChanged {
		notes = append(notes, v.say("The mapping differs from the one that stored these rows.",
			"Das Mapping unterscheidet sich von dem, mit dem diese Zeilen gespeichert wurden."))
	}
	notes = append(notes, v.storeNote())
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// details lists what a source has put on record about a read.
func details(source importer.SourceSummary) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(source.Details)) {
		parts = append(parts, name+" "+source.Details[name])
	}
	return strings.Join(parts, ", ")
}

func (v view) riskNote() string {
	isInVerdict := v.isOnceFixed || v.isReadableByFlyo() && !v.Source.Delta
	if v.Rows.AtRisk == 0 || !isInVerdict {
		return ""
	}
	return v.say("A row is at risk if a warning means that Flyo may drop it or store something else.",
		"Eine Zeile ist gefährdet, wenn eine Warnung bedeutet, dass Flyo sie vielleicht verwirft oder etwas anderes speichert.")
}

func (v view) reshapeNote() string {
	if v.Mapping.Transform == "" || v.Rows.Read == 0 {
		return ""
	}
	return v.say("The rows were made from {1:row|rows} of the source; {2:} of those were filtered away.",
		"Die Zeilen entstanden aus {1:Zeile|Zeilen} der Quelle; davon wurden {2:} herausgefiltert.", itoa(v.Rows.Read), itoa(v.Rows.Filtered))
}

func (v view) contentTypeNote() string {
	if v.forProvider || v.isOnceFixed || v.Rows.Read == 0 || !v.fails(validate.ClauseContentType) {
		return ""
	}
	return v.say("Flyo itself would refuse this source for its content type.",
		"Flyo selbst würde diese Quelle wegen ihres Content-Types ablehnen.")
}

func (v view) filesNote() string {
	isFile := func(f importer.FieldSummary) bool { return normalize.Type(f.Type).IsFile() }
	if v.Files != importer.Skip || v.Rows.Read == 0 || !slices.ContainsFunc(v.Mapping.Fields, isFile) {
		return ""
	}
	return v.say("Files and images were not requested{1}.", "Dateien und Bilder wurden nicht abgerufen{1}.", v.dueTo("--files skip"))
}

// underVerdict returns what limits the verdict. Every format has it right below.
func (v view) underVerdict() (lines []string) {
	if len(v.Assumes) > 0 {
		lines = append(lines, v.say("This assumes what Flyo is not documented to offer: {1}.",
			"Das setzt voraus, was Flyo laut Dokumentation nicht bietet: {1}.", Printable(strings.Join(v.Assumes, ", "))))
	}
	if v.forProvider && slices.Contains(v.Assumes, "headers") {
		lines = append(lines, v.say("Flyo may take only a URL. To protect the feed, also accept a long random token in its query, over HTTPS.",
			"Flyo nimmt vielleicht nur eine URL an. Zum Schutz des Feeds auch ein langes, zufälliges Token in deren Query annehmen, über HTTPS."))
	}
	if v.BaselineUnmatched > 0 {
		lines = append(lines, v.say("{1:entry of the baseline no longer occurs|entries of the baseline no longer occur} in this check.",
			"{1:Eintrag der Baseline kommt|Einträge der Baseline kommen} in dieser Prüfung nicht mehr vor.", itoa(v.BaselineUnmatched)))
	}
	return lines
}

func (v view) storeNote() string {
	switch {
	case v.Diff == nil, v.Diff.Applied && v.Diff.Insert+v.Diff.Update+v.Diff.Pruned == 0:
		return ""
	case v.Diff.HeldBack && v.Command == "diff":
		return v.say("Dry run. An import would store nothing, because a guard holds it back{1}.",
			"Probelauf. Ein Import würde nichts speichern, weil eine Schutzregel ihn aufhält{1}.", v.dueTo(v.forceStoresIt()))
	case v.Diff.HeldBack:
		return v.say("Nothing was stored, because a guard held the import back{1}.",
			"Nichts wurde gespeichert, weil eine Schutzregel den Import aufgehalten hat{1}.", v.dueTo(v.forceStoresIt()))
	case v.Diff.Applied:
		return v.say("The changes are stored.", "Die Änderungen sind gespeichert.")
	case v.Command == "diff":
		return v.say("Dry run: nothing was stored.", "Probelauf: Nichts wurde gespeichert.")
	case v.Rows.Read > 0 && v.Source.Delta && !v.Source.Complete:
		return v.say("Nothing was stored, because the read is incomplete.", "Nichts wurde gespeichert, weil das Lesen unvollständig ist.")
	case v.Rows.Read > 0:
		return v.say("Nothing was stored, because of the errors{1}.", "Wegen der Fehler wurde nichts gespeichert{1}.",
			v.dueTo("--all-or-nothing"))
	}
	return v.say("Nothing was stored.", "Nichts wurde gespeichert.")
}

func (v view) forceStoresIt() string {
	return v.say("--force stores it anyway", "--force speichert trotzdem")
}

// dueTo names a flag in brackets, unless the reader is the provider.
func (v view) dueTo(flag string) string {
	if v.forProvider {
		return ""
	}
	return " (" + flag + ")"
}
