package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

var xmlKind = Kind{
	Name:      XML,
	Keys:      []string{"rows", "next", "total", "encoding"},
	Streamed:  true,
	Elements:  true,
	recognise: recogniseXML,
	new:       func(s Settings) importer.Format { return xmlFormat{s} },
}

func recogniseXML(head Head) (Settings, bool) {
	settings := Settings{Name: XML}
	wholeTags := head.Bytes[:bytes.LastIndexByte(head.Bytes, '>')+1]
	if ownEncoding(head.Bytes) == "" && needsDecoding(head.Charset) && !isPlainlyUTF8(wholeTags) {
		settings.Encoding = head.Charset
	}
	return settings, check.IsXML(head.Bytes)
}

// No element has this name. A body is searched for an error only if its rows have a path.
const unknownPath = "#rows"

// xmlFormat has a row for each element at a path below the root.
type xmlFormat struct{ Settings }

func (x xmlFormat) Decode(body io.Reader) (*importer.Decoded, error) {
	doc := &document{rowsAt: x.Rows}
	text, unknown := xmlAsUTF8(body, x.Encoding)
	decoded, err := gather(text, func(in *bufio.Reader, p *parts) error {
		if unknown != nil {
			return unknown
		}
		return doc.read(in, p)
	})
	if err != nil {
		return nil, err
	}
	decoded.ShowsEnd = true
	if decoded.Problem != nil {
		return decoded, nil
	}
	decoded.RowsAt = cmp.Or(doc.rowsAt, unknownPath)
	if decoded.Rows > 0 {
		decoded.Body = doc.around.json(doc.path, doc.lastRow)
	} else {
		decoded.Body, decoded.Problem = doc.withoutRows()
	}
	return decoded, nil
}

// A document is one body while it is read.
type document struct {
	rowsAt string   // empty if neither the config nor the root's name gives a path
	path   []string // the steps of rowsAt
	root   tag
	tokens *tokenizer

	entered int // how many steps of the path the open elements match
	row     rowBuilder
	lastRow []byte
	around  surroundings
	outline outline
}

func (d *document) read(in *bufio.Reader, rows *parts) error {
	d.tokens = newTokenizer(in)
	for {
		next, err := d.tokens.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch next.kind {
		case startTag:
			err = d.start(next.tag, rows)
		case endTag:
			d.end()
		case characters:
			d.around.addText(next.text)
		}
		if err != nil {
			return err
		}
		if d.around.size > maxSurroundings {
			return &flaw{limitExceeded.Because(tooMuchAround), d.tokens.line()}
		}
	}
}

// start takes an element outside the rows, or a whole row.
func (d *document) start(t tag, rows *parts) error {
	level := d.tokens.depth() - 1 // the root's is 0
	if level == 0 {
		d.startRoot(t)
	}
	isOnPath := level == d.entered+1 && level <= len(d.path) && t.name == d.path[d.entered]
	if isOnPath && level == len(d.path) {
		return d.readRow(t, rows)
	}
	if isOnPath {
		d.entered++
	}
	d.around.start(t, isOnPath)
	d.outline.start(t)
	return nil
}

func (d *document) startRoot(root tag) {
	d.root = root
	if d.rowsAt == "" {
		d.rowsAt = feedRows[root.local]
	}
	d.path = jsonx.Steps(d.rowsAt)
	d.tokens.maxDepth += len(d.path)
}

func (d *document) end() {
	d.entered = min(d.entered, max(0, d.tokens.depth()-1))
	d.around.end()
	d.outline.end()
}

func (d *document) readRow(start tag, rows *parts) (err error) {
	d.lastRow, err = d.row.read(d.tokens, start, d.lastRow[:0])
	if err != nil {
		return err
	}
	return rows.add(d.lastRow, start.line)
}
