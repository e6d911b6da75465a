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
	notes := []string{Printable(details(v.Source)), v.contentTypeNote(), v.filesNote(), v.mappingNote()}
	if v.Diff != nil && v.Diff.MappingChanged {
		notes = append(notes, v.say("The mapping differs from that of the last import.",
			"Das Mapping unterscheidet sich von dem des letzten Imports."))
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
	isOurs := func(f importer.FieldSummary) bool {
		return f.Hash || len(f.From) > 1 || f.Default != nil || f.URL != ""
	}
	if v.Rows.Read == 0 || v.Source.Bridged || v.Source.Delta || !slices.ContainsFunc(v.Mapping.Fields, isOurs) {
		return ""
	}
	return v.say("The mapping has a join, hash, default or url, which Flyo's own may not offer.",
		"Das Mapping hat ein join, hash, default oder url, was das von Flyo vielleicht nicht bietet.")
}

func (v view) storeNote() string {
	switch {
	case v.Diff == nil, v.Diff.Applied && v.Diff.Insert+v.Diff.Update+v.Diff.Pruned == 0:
		return ""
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

// dueTo names a flag in brackets, unless the reader is the provider.
func (v view) dueTo(flag string) string {
	if v.forProvider {
		return ""
	}
	return " (" + flag + ")"
}
