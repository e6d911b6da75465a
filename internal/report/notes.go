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
	notes := []string{Printable(details(v.Source)), v.riskNote(), v.reshapeNote(), v.contentTypeNote(), v.filesNote(), v.mappingNote()}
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

func (v view) mappingNote() string {
	var keys []string
	for _, field := range v.Mapping.Fields {
		keys = append(keys, keysBeyondFlyo(field)...)
	}
	if v.Rows.Read == 0 || v.Source.Bridged || v.Source.Delta || v.Mapping.Inferred || len(keys) == 0 {
		return ""
	}
	slices.Sort(keys)
	return v.say("The mapping uses what Flyo's own may not offer: {1}.",
		"Das Mapping verwendet, was das von Flyo vielleicht nicht bietet: {1}.", strings.Join(slices.Compact(keys), ", "))
}

// keysBeyondFlyo returns what a field uses that Flyo's mapping is not documented to have.
func keysBeyondFlyo(f importer.FieldSummary) (keys []string) {
	for key, isUsed := range map[string]bool{
		"hash": f.Hash, "join": f.Join != nil, "default": f.Default != nil, "url": f.URL != "", "first": f.First, "list": f.List,
		"blank": f.Blank != nil, "base": f.Base != "", "html": f.HTML != "", "timezone": f.Timezone != "",
		"number": f.Type == string(normalize.Number), "boolean": f.Type == string(normalize.Boolean),
	} {
		if isUsed {
			keys = append(keys, key)
		}
	}
	return keys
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
