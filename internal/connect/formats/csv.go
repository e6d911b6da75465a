package formats

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// CSV is a table whose header row gives the keys. Every value is a string.
type CSV struct {
	Delimiter rune // 0 for the one that the header uses
	SkipRows  int  // lines above the header
	// Key is a path that a table without rows must have in its header. Any one line of text would pass for such a table.
	Key string
}

// Decode implements [importer.Format].
func (c CSV) Decode(body io.Reader) (*importer.Decoded, error) {
	return gather(body, func(in *bufio.Reader, p *parts) error {
		t, err := c.open(in)
		if err == nil {
			err = t.readHeader()
		}
		var row []byte
		for err == nil {
			if row, err = t.appendRow(row[:0]); err == nil {
				err = p.add(row, t.line)
			}
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		if t.rows == 0 && c.Key != "" && !slices.ContainsFunc(t.header, func(name string) bool { return jsonx.EscapeKey(strings.TrimSpace(name)) == c.Key }) {
			return t.flaw(validate.Text{EN: `there are no rows, and no column "{1}" in: {2}`, DE: `es gibt keine Zeilen und keine Spalte "{1}" in: {2}`},
				c.Key, strings.Join(t.header, string(t.Comma))).fixedBy(fixHeader)
		}
		return nil
	})
}

// Further down than this, a row that is too wide is not the header under a title.
const maxTitle = 10

type table struct {
	*csv.Reader
	budget     io.LimitedReader // for one row
	skipped    int              // lines that the reader never saw
	line       int              // where the last row started
	header     []string
	labels     [][]byte // "name": for each column, and nil for one without a name
	headerLine int
	rows       int
}

func (t *table) flaw(detail validate.Text, args ...string) *flaw {
	return &flaw{invalidCSV.Because(detail, args...), t.line}
}

func (f *flaw) fixedBy(fix validate.Text, args ...string) *flaw {
	f.problem = f.problem.FixedBy(fix, args...)
	return f
}

var (
	fixEncoding = validate.Text{EN: `save the file as "CSV UTF-8"`, DE: `die Datei als "CSV UTF-8" speichern`}
	fixHeader   = validate.Text{EN: "send a header row, even when there are no rows", DE: "eine Kopfzeile senden, auch wenn es keine Zeilen gibt"}
)

// next returns the next row that has anything in it.
func (t *table) next() ([]string, error) {
	for {
		t.budget.N = maxRow
		cells, err := t.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			t.line = t.skipped + syntax.StartLine
		} else if err == nil {
			line, _ := t.FieldPos(0)
			t.line = t.skipped + line
		}
		switch {
		case t.budget.N <= 0:
			return nil, rowTooLong(t.line)
		case errors.Is(err, csv.ErrBareQuote):
			return nil, t.flaw(validate.Text{EN: `a cell has a " and is not in quotes`, DE: `eine Zelle enthält ein " und steht nicht in Anführungszeichen`})
		case errors.Is(err, csv.ErrQuote):
			return nil, t.flaw(validate.Text{EN: `a quoted cell is not closed, or has a single " inside`, DE: `eine Zelle in Anführungszeichen endet nicht oder enthält ein einzelnes "`})
		case err != nil:
			return nil, err
		case slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }):
			return nil, t.flaw(validate.Text{EN: "the text is not UTF-8, probably Windows-1252 or Latin-1", DE: "der Text ist kein UTF-8, vermutlich Windows-1252 oder Latin-1"}).fixedBy(fixEncoding)
		case slices.ContainsFunc(cells, filled):
			return cells, nil
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func (t *table) readHeader() error {
	cells, err := t.next()
	for err == nil && !hasWords([]byte(strings.Join(cells, ""))) {
		cells, err = t.next()
	}
	if errors.Is(err, io.EOF) {
		t.line = t.skipped + 1
		return t.flaw(validate.Text{EN: "there is no header row", DE: "es gibt keine Kopfzeile"}).fixedBy(fixHeader)
	}
	t.header, t.labels, t.headerLine = slices.Clone(cells), make([][]byte, len(cells)), t.line
	columns := map[string]int{}
	for i, cell := range cells {
		name := strings.TrimSpace(cell)
		if columns[name] > 0 {
			return t.flaw(validate.Text{EN: `the header repeats the name "{1}", in columns {2} and {3}`, DE: `die Kopfzeile wiederholt den Namen "{1}", in den Spalten {2} und {3}`},
				name, strconv.Itoa(columns[name]), strconv.Itoa(i+1)).
				fixedBy(validate.Text{EN: "give each column a name of its own", DE: "jeder Spalte einen eigenen Namen geben"})
		} else if name != "" {
			columns[name], t.labels[i] = i+1, append(jsonx.Quote(name), ':')
		}
	}
	return err
}

func (t *table) appendRow(dst []byte) ([]byte, error) {
	cells, err := t.next()
	if err != nil {
		return dst, err
	} else if err := t.check(cells); err != nil {
		return dst, err
	}
	t.rows++
	for i, cell := range cells {
		if t.labels[i] != nil {
			dst = jsonx.AppendQuote(append(append(dst, ','), t.labels[i]...), cell)
		}
	}
	dst[0] = '{'
	return append(dst, '}'), nil
}

func (t *table) check(cells []string) error {
	if t.rows < maxTitle {
		// A spreadsheet pads a title to the table's width, so count only up to the last name.
		named := len(t.labels)
		for t.labels[named-1] == nil {
			named--
		}
		if beyond := cells[min(named, len(cells)):]; slices.ContainsFunc(beyond, filled) && (named == 1 || t.rows == 0 && named < len(t.labels)) {
			return t.title()
		}
	}
	switch {
	case len(cells) != len(t.labels):
		ragged := t.flaw(validate.Text{EN: "the row has {1:cell|cells}, and the header has {2}", DE: "die Zeile hat {1:Zelle|Zellen}, die Kopfzeile {2}"},
			strconv.Itoa(len(cells)), strconv.Itoa(len(t.labels)))
		if t.rows == 0 || t.rows < maxTitle && len(cells) > len(t.labels) {
			return ragged.fixedBy(validate.Text{
				EN: "if line {1} is a title above the header, skip it with source.skip_rows; otherwise " + invalidCSV.Fix.EN,
				DE: "ist Zeile {1} ein Titel über der Kopfzeile, überspringt ihn source.skip_rows; sonst " + invalidCSV.Fix.DE}, strconv.Itoa(t.headerLine))
		}
		return ragged
	case len(cells) > 1 && slices.Equal(cells, t.header):
		return t.flaw(validate.Text{EN: "the header comes again", DE: "die Kopfzeile kommt noch einmal"}).
			fixedBy(validate.Text{EN: "keep only the first header when joining files", DE: "beim Zusammenfügen von Dateien nur die erste Kopfzeile behalten"})
	}
	return nil
}

// title blames the line that was taken for the header. The row just read is the likely one.
func (t *table) title() *flaw {
	above := strconv.Itoa(t.line - 1)
	t.line = t.headerLine
	return t.flaw(validate.Text{
		EN: "the first row looks like a title: it has fewer names than the next has cells",
		DE: "die erste Zeile sieht nach einem Titel aus: Sie hat weniger Namen als die nächste Zellen"}).
		fixedBy(validate.Text{
			EN: "skip the lines above the header with source.skip_rows: {1}, or name every column",
			DE: "die Zeilen über der Kopfzeile mit source.skip_rows: {1} überspringen oder jede Spalte benennen"}, above)
}
