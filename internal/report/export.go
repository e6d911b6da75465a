package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

// Rows visits stored rows. It may be called more than once.
type Rows func(visit func(id, data []byte) error) error

// ExportFormats returns the names that [Export] takes.
func ExportFormats() []string { return []string{"json", "jsonl", "csv"} }

// A Layout is a format of [ExportFormats], and for csv its delimiter.
type Layout struct {
	Format     string
	Semicolons bool
}

// Export writes rows as they come, so it needs no more memory for more of them.
// columns orders a CSV's; fields that it does not name follow.
func Export(w io.Writer, layout Layout, columns []string, rows Rows) error {
	return export(w, layout, mapping.SourceID, columns, rows)
}

// ExportPairs is [Export] for a table of two columns.
func ExportPairs(w io.Writer, layout Layout, columns [2]string, pairs [][2]string) error {
	return export(w, layout, columns[0], columns[1:], func(visit func(id, data []byte) error) error {
		for _, pair := range pairs {
			if err := visit([]byte(pair[0]), fmt.Appendf(nil, "{%s:%s}", jsonx.Quote(columns[1]), jsonx.Quote(pair[1]))); err != nil {
				return err
			}
		}
		return nil
	})
}

// export puts each row's id first, under the name key.
func export(w io.Writer, layout Layout, key string, columns []string, rows Rows) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var err error
	switch layout.Format {
	case "csv":
		err = exportCSV(out, layout.Semicolons, key, columns, rows)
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
