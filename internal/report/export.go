package report

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

// Rows visits stored rows. It may be called more than once.
type Rows func(visit func(id, data []byte) error) error

// ExportFormats returns the names that [Export] takes.
func ExportFormats() []string { return []string{"json", "jsonl", "csv"} }

// Export writes rows as they come, so it needs no more memory for more of them.
// columns orders a CSV's; fields that it does not name follow.
func Export(w io.Writer, format string, columns []string, rows Rows) error {
	return export(w, format, mapping.SourceID, columns, rows)
}

// ExportPairs is [Export] for a table of two columns.
func ExportPairs(w io.Writer, format string, columns [2]string, pairs [][2]string) error {
	return export(w, format, columns[0], columns[1:], func(visit func(id, data []byte) error) error {
		for _, pair := range pairs {
			if err := visit([]byte(pair[0]), fmt.Appendf(nil, "{%s:%s}", jsonx.Quote(columns[1]), jsonx.Quote(pair[1]))); err != nil {
				return err
			}
		}
		return nil
	})
}

// export puts each row's id first, under the name key.
func export(w io.Writer, format, key string, columns []string, rows Rows) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var err error
	switch format {
	case "csv":
		err = exportCSV(out, key, columns, rows)
	case "jsonl":
		err = exportJSON(out, key, rows, "", "\n", "\n", "")
	default:
		err = exportJSON(out, key, rows, "[\n", ",\n", "\n]\n", "[]\n")
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func appendRow(dst []byte, key string, id, data []byte) []byte {
	dst = jsonx.AppendQuote(append(jsonx.AppendQuote(append(dst, '{'), key), ':'), id)
	if len(data) > len("{}") {
		dst = append(dst, ',')
	}
	return append(dst, data[1:]...)
}

func exportJSON(out *bufio.Writer, key string, rows Rows, first, between, last, none string) error {
	var row, line []byte
	before, end := first, none
	err := rows(func(id, data []byte) error {
		row = appendRow(row[:0], key, id, data)
		line = appendTamed(append(line[:0], before...), row)
		before, end = between, last
		_, err := out.Write(line)
		return err
	})
	if err == nil {
		_, err = out.WriteString(end)
	}
	return err
}

func exportCSV(out io.Writer, key string, columns []string, rows Rows) error {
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
	for i, name := range columns {
		record[i] = csvCell(name)
	}
	_ = table.Write(record) // its error comes again below
	err = rows(func(id, data []byte) error {
		clear(record)
		record[0] = csvCell(string(id))
		for name, value := range jsonx.Members(data) {
			if string(value) != jsonx.Null {
				record[places[name]] = csvCell(jsonx.String(value))
			}
		}
		return table.Write(record)
	})
	if table.Flush(); err != nil {
		return err
	}
	return table.Error()
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?([eE][+-]?\d+)?$`)

// csvCell puts an apostrophe before what a spreadsheet would take for a formula,
// and spells out the characters that would steer a terminal.
func csvCell(text string) string {
	if start := strings.TrimLeft(text, " \t\r\n"); start != "" && strings.IndexByte("=+-@", start[0]) >= 0 && !negativeNumber.MatchString(text) {
		text = "'" + text
	}
	return csvControl.ReplaceAllStringFunc(text, Printable)
}

var csvControl = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{9f}]`)
