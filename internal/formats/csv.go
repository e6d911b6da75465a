package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

var csvKind = Kind{
	Name:        CSV,
	Keys:        []string{"delimiter", "skip_rows", "encoding"},
	Streamed:    true,
	Spreadsheet: true,
	recognise:   recogniseCSV,
	new:         func(s Settings) importer.Format { return csvFormat{s} },
}

func recogniseCSV(head Head) (Settings, bool) {
	settings := Settings{Name: CSV}
	wholeLines := head.Bytes[:bytes.LastIndexAny(head.Bytes, "\r\n")+1]
	if needsDecoding(head.Charset) && !isPlainlyUTF8(wholeLines) {
		settings.Encoding = head.Charset
	}
	text, _ := io.ReadAll(asUTF8(bytes.NewReader(head.Bytes), settings.Encoding))
	text, _, _ = check.BOM(text)
	text = bytes.TrimSpace(text)
	hasLines := bytes.ContainsAny(text, "\r\n")
	isMarkup := bytes.HasPrefix(text, []byte("<")) || check.IsXML(head.Bytes)
	hasColumns := bytes.ContainsAny(text, ",;\t|") || oneColumn.Match(text)
	return settings, hasLines && hasColumns && !isMarkup && !check.IsForeign(text)
}

// A header of one or two words. A longer first line is more likely a message.
var oneColumn = regexp.MustCompile(`^[^\s.!:]+( [^\s.!:]+)? *[\r\n]`)

// isPlainlyUTF8 is true of valid UTF-8 that is more than ASCII. Some servers declare Latin-1 for every file.
func isPlainlyUTF8(text []byte) bool {
	return utf8.Valid(text) && utf8.RuneCount(text) < len(text)
}

// csvFormat is a table whose header row gives the keys. Every value is a string.
type csvFormat struct{ Settings }

func (c csvFormat) Decode(body io.Reader) (*importer.Decoded, error) {
	return gather(asUTF8(body, c.Encoding), func(in *bufio.Reader, p *parts) error {
		t, err := c.open(in)
		if err != nil {
			return err
		}
		if err := t.readHeader(); err != nil {
			return err
		}
		var row []byte
		for {
			row, err = t.appendRow(row[:0])
			if errors.Is(err, io.EOF) {
				p.doubts = t.doubts
				return c.checkEmpty(t)
			}
			if err != nil {
				return err
			}
			if err := p.add(row, t.line); err != nil {
				return err
			}
		}
	})
}

// checkEmpty refuses a table without rows whose one line is not the expected header.
func (c csvFormat) checkEmpty(t *table) error {
	isIDColumn := func(name string) bool { return jsonx.LooseKey(jsonx.EscapeKey(name)) == jsonx.LooseKey(c.IDColumn) }
	if t.rows > 0 || c.IDColumn == "" || slices.ContainsFunc(t.header, isIDColumn) {
		return nil
	}
	return t.flaw(lacksIDColumn, c.IDColumn, strings.Join(t.header, string(t.Comma))).fixedBy(fixHeader)
}
