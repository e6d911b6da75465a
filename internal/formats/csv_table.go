package formats

import (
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

// Further down than this, a row that is too wide is not the header under a title.
const maxTitle = 10

// A table reads the rows of one CSV body.
type table struct {
	*csv.Reader
	budget     io.LimitedReader // for one row
	skipped    int              // lines that the reader never saw
	line       int              // where the last row started
	header     []string
	labels     [][]byte // "name": for each column, and nil for one without a name
	headerLine int
	rows       int
	lastTotals string // the word by which the last row so far calls itself totals
	lastLine   int
	doubts     []importer.Doubt
}

func (t *table) flaw(detail validate.Text, args ...string) *flaw {
	return &flaw{invalidCSV.Because(detail, args...), t.line}
}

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
			return nil, t.flaw(bareQuote)
		case errors.Is(err, csv.ErrQuote):
			return nil, t.flaw(openQuote)
		case err != nil:
			return nil, err
		case slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }):
			return nil, t.flaw(notUTF8).fixedBy(fixEncoding).forOperator(setEncoding, "windows-1252")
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
		return t.flaw(noHeader).fixedBy(fixHeader)
	}
	if err != nil {
		return err
	}
	t.header = slices.Clone(cells)
	t.labels = make([][]byte, len(cells))
	t.headerLine = t.line
	columns := map[string]int{}
	for i, cell := range cells {
		name := strings.TrimSpace(cell)
		if columns[name] > 0 {
			return t.flaw(repeatedName, name, strconv.Itoa(columns[name]), strconv.Itoa(i+1)).fixedBy(fixRepeatedName)
		}
		if name != "" {
			columns[name] = i + 1
			t.labels[i] = append(jsonx.Quote(name), ':')
		}
	}
	return nil
}

// appendRow appends the next row as a JSON object.
func (t *table) appendRow(dst []byte) ([]byte, error) {
	cells, err := t.next()
	if errors.Is(err, io.EOF) && t.lastTotals != "" && t.rows > 1 {
		t.doubt(csvTotals.Because(startsWith, t.lastTotals), t.lastLine)
	}
	if err != nil {
		return dst, err
	}
	t.lastTotals = totalsWord(cells)
	t.lastLine = t.line
	if err := t.check(cells); err != nil {
		return dst, t.unlessShortTotals(len(cells), err)
	}
	if t.rows == 0 {
		t.doubtHeader(cells)
	}
	t.rows++
	for i, cell := range cells {
		if t.labels[i] != nil {
			dst = append(append(dst, ','), t.labels[i]...)
			dst = jsonx.AppendQuote(dst, cell)
		}
	}
	dst[0] = '{'
	return append(dst, '}'), nil
}

// unlessShortTotals returns io.EOF if the row that does not fit is a last line of totals, and otherwise its flaw.
func (t *table) unlessShortTotals(cells int, flaw error) error {
	if t.lastTotals == "" || t.rows == 0 || cells > len(t.labels) {
		return flaw
	}
	if _, err := t.next(); !errors.Is(err, io.EOF) {
		return flaw
	}
	t.doubt(csvTotals.Because(isLeftOut, t.lastTotals), t.lastLine)
	return io.EOF
}

func (t *table) check(cells []string) error {
	switch {
	case t.rows < maxTitle && t.showsTitle(cells):
		linesAbove := strconv.Itoa(t.line - 1)
		t.line = t.headerLine
		return t.flaw(looksLikeTitle).fixedBy(fixTitle).forOperator(setSkipRows, linesAbove)
	case len(cells) != len(t.labels):
		ragged := t.flaw(raggedRow, strconv.Itoa(len(cells)), strconv.Itoa(len(t.labels)))
		mayFollowTitle := t.rows == 0 || t.rows < maxTitle && len(cells) > len(t.labels)
		if mayFollowTitle {
			return ragged.forOperator(maybeSkipRows, strconv.Itoa(t.headerLine))
		}
		return ragged
	case len(cells) > 1 && slices.Equal(cells, t.header):
		return t.flaw(secondHeader).fixedBy(fixSecondHeader)
	}
	return nil
}

// showsTitle reports whether a row shows that the line taken for the header was a title.
func (t *table) showsTitle(cells []string) bool {
	// A spreadsheet pads a title to the table's width, so count only up to the last name.
	named := len(t.labels)
	for t.labels[named-1] == nil {
		named--
	}
	hasUnnamedCells := slices.ContainsFunc(cells[min(named, len(cells)):], filled)
	followsPadding := t.rows == 0 && named < len(t.labels)
	return hasUnnamedCells && (named == 1 || followsPadding)
}
