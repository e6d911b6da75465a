package report

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var happenings = map[importer.Action]validate.Text{
	importer.Insert:   {EN: "insert", DE: "neu"},
	importer.Update:   {EN: "update", DE: "geändert"},
	importer.Delete:   {EN: "delete", DE: "gelöscht"},
	importer.Invalid:  {EN: "invalid, so not stored", DE: "ungültig, daher nicht gespeichert"},
	importer.Missing:  {EN: "no longer sent or filtered out, and kept", DE: "nicht mehr gesendet oder herausgefiltert, behalten"},
	importer.Restored: {EN: "restored, with the same values", DE: "wieder da, mit denselben Werten"},
}

// History returns the entries of one row as text.
func History(entries []importer.HistoryEntry, lang validate.Lang, colour bool) []byte {
	v, out := inLang(lang), &bytes.Buffer{}
	v.colour = colour
	for i, e := range entries {
		if i > 0 {
			out.WriteByte('\n')
		}
		at := strings.Replace(e.At[:min(len(e.At), len(time.DateTime))], "T", " ", 1)
		by := v.say("run {1}, {2}", "Lauf {1}, {2}", fmt.Sprint(e.Run), Printable(e.Origin))
		fmt.Fprintf(out, "%s UTC  %s  (%s)\n", at, v.paint(happenings[e.Action].In(lang), color.Bold), by)
		writeTable(out, "  ", v.entryLines(e))
	}
	return out.Bytes()
}

func (v view) entryLines(e importer.HistoryEntry) (lines [][]string) {
	const width = 2 * valueWidth
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		before, after := Printable(string(e.Fields[name].Old)), Printable(string(e.Fields[name].New))
		switch {
		case e.Action == importer.Update:
			before, after = difference(before, after, valueWidth)
			lines = append(lines, []string{Printable(name), before + " → " + after})
		case after != jsonx.Null:
			lines = append(lines, []string{Printable(name), shorten(after, width)})
		case before != jsonx.Null:
			lines = append(lines, []string{Printable(name), shorten(before, width)})
		}
	}
	for _, f := range e.Findings {
		for _, example := range f.Examples {
			cells := v.cells(example, valueWidth)
			lines = append(lines, []string{f.Code, Printable(f.Field), cells[2], cells[3]})
		}
	}
	return lines
}
