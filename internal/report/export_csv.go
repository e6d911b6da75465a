package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

func exportCSV(out io.Writer, semicolons bool, key string, columns []string, rows Rows) error {
	// Rows that were kept from an earlier mapping may have other fields.
	columns = append([]string{key}, slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == key })...)
	places := map[string]int{}
	for i, name := range columns {
		places[name] = i
	}
	empty := true
	err := rows(func(_, data []byte) error {
		empty = false
		for name := range jsonx.Members(data) {
			if _, isKnown := places[name]; !isKnown {
				places[name] = len(columns)
				columns = append(columns, name)
			}
		}
		return nil
	})
	if err != nil || empty && len(columns) == 1 {
		return err
	}
	table, record := csv.NewWriter(out), make([]string, len(columns))
	inner := formulaAfterSemicolon
	if semicolons {
		table.Comma, inner = ';', formulaAfterComma
	}
	for i, name := range columns {
		record[i] = csvCell(name, inner)
	}
	_ = table.Write(record) // its error comes again below
	err = rows(func(id, data []byte) error {
		clear(record)
		record[0] = csvCell(string(id), inner)
		if strings.HasPrefix(record[0], "-") { // split in the other way, the whole line is one cell
			record[0] = "'" + record[0]
		}
		for name, value := range jsonx.Members(data) {
			if string(value) != jsonx.Null {
				record[places[name]] = csvCell(jsonx.String(value), inner)
			}
		}
		return table.Write(record)
	})
	table.Flush()
	return cmp.Or(err, table.Error())
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?([eE][+-]?\d+)?$`)

// A spreadsheet that splits at the other delimiter does not see our quotes. For it, a cell starts after that delimiter or a line break.
var (
	formulaAfterSemicolon = regexp.MustCompile(`([;\r\n])([ \t"]*[=+@-])`)
	formulaAfterComma     = regexp.MustCompile(`([,\r\n])([ \t"]*[=+@-])`)
)

// csvCell puts an apostrophe before what a spreadsheet would take for a formula,
// and spells out the characters that would steer a terminal.
func csvCell(text string, inner *regexp.Regexp) string {
	start := strings.TrimLeft(text, " \t\r\n")
	startsAsFormula := start != "" && strings.IndexByte("=+-@", start[0]) >= 0
	if startsAsFormula && !negativeNumber.MatchString(text) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\r\n") {
		text = inner.ReplaceAllString(text, "$1'$2")
	}
	return csvControl.ReplaceAllStringFunc(text, Printable)
}

var csvControl = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{9f}]`)
