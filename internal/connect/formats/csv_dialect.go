package formats

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	quoted    = regexp.MustCompile(`"[^"]*"`)
	excelHint = regexp.MustCompile(`^"?sep=([,;\t|])"?\r?\n`)
)

// open finds the start of the table and its delimiter.
func (c CSV) open(in *bufio.Reader) (*table, error) {
	t := &table{line: 1}
	head, _ := in.Peek(in.Size())
	if other := otherFile(t, head); other != nil {
		return nil, other
	}
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		in = bufio.NewReaderSize(macLines{in}, in.Size())
	}
	hint := excelHint.FindSubmatch(head)
	if hint != nil && c.Delimiter == 0 {
		c.Delimiter = rune(hint[1][0])
	}
	for t.skipped < c.SkipRows || hint != nil && t.skipped == 0 {
		if _, err := in.ReadSlice('\n'); err == nil {
			t.skipped++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			break // the reader meets it again
		}
	}
	head, _ = in.Peek(in.Size())
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(quoted.ReplaceAll(head, []byte("x")))), func(line []byte) bool { return !hasWords(line) })
	if c.Delimiter == 0 {
		var tied bool
		if c.Delimiter, tied = findDelimiter(lines); tied {
			t.line += t.skipped
			return nil, t.flaw(validate.Text{EN: "the header has two kinds of delimiter, as many of each", DE: "die Kopfzeile hat zwei Arten von Trennzeichen, gleich viele von beiden"}).
				fixedBy(validate.Text{EN: "name the right one in source.delimiter", DE: "das richtige in source.delimiter nennen"})
		}
	}
	t.budget.R = in
	t.Reader = csv.NewReader(&t.budget)
	t.Comma, t.FieldsPerRecord, t.ReuseRecord = c.Delimiter, -1, true
	t.TrimLeadingSpace = c.Delimiter != '\t' && len(lines) > 1 && spaced(lines[0], c.Delimiter) && spaced(lines[1], c.Delimiter)
	return t, nil
}

func hasWords(line []byte) bool { return len(bytes.Trim(line, ",; \t\r\n")) > 0 }

// spaced is true of a line that was typed with a space after every delimiter.
func spaced(line []byte, delimiter rune) bool {
	n := bytes.Count(line, []byte(string(delimiter)))
	return n > 0 && n == bytes.Count(line, []byte(string(delimiter)+" "))
}

// findDelimiter goes by the first line that has any. If that is not the first, the table says that there is a title.
func findDelimiter(lines [][]byte) (found rune, tied bool) {
	for _, line := range lines {
		most := 0
		for _, delimiter := range ",;\t" {
			if n := bytes.Count(line, []byte{byte(delimiter)}); n >= most {
				found, most, tied = delimiter, n, n == most
			}
		}
		if most > 0 {
			return found, tied
		}
	}
	return ',', false
}

// otherFile names what is plainly no table.
func otherFile(t *table, head []byte) *flaw {
	switch kind := mimetype.Detect(head); {
	case kind.Is("text/html"):
		return t.flaw(validate.Text{EN: "an HTML page", DE: "eine HTML-Seite"}).
			fixedBy(validate.Text{EN: "use the URL of the file itself, not of a login or viewer page", DE: "die URL der Datei selbst verwenden, nicht die einer Anmelde- oder Ansichtsseite"})
	case kind.Is("application/json"), kind.Is("application/x-ndjson"), bytes.HasPrefix(jsonx.TrimLeft(head), []byte(`{"`)):
		return t.flaw(validate.Text{EN: "this is JSON", DE: "das ist JSON"}).fixedBy(validate.Text{EN: "correct source.format", DE: "source.format korrigieren"})
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")), len(head) > 3 && (head[1] == 0 && head[3] == 0 || head[0] == 0 && head[2] == 0):
		return t.flaw(validate.Text{EN: "the text is UTF-16, not UTF-8", DE: "der Text ist UTF-16, nicht UTF-8"}).fixedBy(fixEncoding)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")), kind.Is("application/gzip"):
		return t.flaw(validate.Text{EN: "a {1} file, not text", DE: "eine {1}-Datei, kein Text"}, kind.Extension()).fixedBy(fixEncoding)
	}
	return nil
}

// macLines reads a file whose lines end in CR alone, as Excel's "CSV (Macintosh)" does.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
