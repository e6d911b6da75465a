package report

import (
	"maps"
	"slices"

	"github.com/flyo-import/flyo-import/importer"
)

// A tally is one count of the diff.
type tally struct {
	Action importer.Action
	Text   string
}

var signs = map[importer.Action]string{importer.Insert: "+", importer.Update: "~", importer.Unchanged: "=", importer.Missing: "?", importer.Delete: "-"}

func (v view) tallies() []tally {
	d := v.Diff
	tallies := []tally{
		{importer.Insert, v.say("+ {1:} insert", "+ {1:} neu", itoa(d.Insert))},
		{importer.Update, v.say("~ {1:} update", "~ {1:} geändert", itoa(d.Update))},
		{importer.Unchanged, v.say("= {1:} unchanged", "= {1:} unverändert", itoa(d.Unchanged))},
		{"invalid", v.say("! {1:} invalid", "! {1:} ungültig", itoa(v.Rows.Invalid))},
	}
	switch {
	case d.Pruned > 0 && !d.Applied:
		return append(tallies, tally{importer.Delete, v.say("- {1:} to prune", "- {1:} zu löschen", itoa(d.Pruned))})
	case d.Pruned > 0:
		return append(tallies, tally{importer.Delete, v.say("- {1:} pruned", "- {1:} gelöscht", itoa(d.Pruned))})
	case d.Missing > 0:
		return append(tallies, tally{importer.Missing, v.say("? {1:} missing, kept", "? {1:} fehlend, behalten", itoa(d.Missing))})
	}
	return tallies
}

// A changeLine is one changed field, or a row that comes or goes whole.
type changeLine struct {
	Action              importer.Action
	ID, Field, Old, New string
}

func (v view) changeLines(width int) []changeLine {
	var lines []changeLine
	for _, change := range v.Changes {
		line := changeLine{Action: change.Action, ID: signs[change.Action] + " " + Printable(change.SourceID)}
		if change.Action != importer.Update {
			lines = append(lines, line)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(change.Fields)) {
			line.Field = Printable(name)
			line.Old, line.New = difference(Printable(string(change.Fields[name].Old)), Printable(string(change.Fields[name].New)), width)
			lines = append(lines, line)
		}
	}
	return lines
}

// difference shortens two values so that the first place where they differ shows.
func difference(before, after string, width int) (string, string) {
	a, b := []rune(before), []rune(after)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if skip := same - width/3; skip > 1 && max(len(a), len(b)) > width {
		before, after = "…"+string(a[skip:]), "…"+string(b[skip:])
	}
	return shorten(before, width), shorten(after, width)
}
