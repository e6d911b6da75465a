package normalize

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// A Content is what a file is by its first bytes: a media type, or "" for an empty file.
type Content string

// Sniff judges a file by its start. A few kilobytes are enough.
func Sniff(head []byte) Content {
	if len(head) == 0 {
		return ""
	}
	// mimetype takes an SVG behind a comment for HTML, and any markup with an inline icon for SVG.
	root := rootElement(head)
	switch root {
	case "svg":
		return "image/svg+xml"
	case "html":
		return "text/html"
	}
	name, _, _ := strings.Cut(mimetype.Detect(head).String(), ";")
	if name == "image/svg+xml" && root != "" {
		return "text/xml"
	}
	return Content(name)
}

func rootElement(head []byte) string {
	head, _, _ = check.BOM(head)
	if !bytes.HasPrefix(jsonx.TrimLeft(head), []byte("<")) {
		return ""
	}
	dec := xml.NewDecoder(bytes.NewReader(head))
	dec.Strict = false
	dec.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the name sought is ASCII
	for {
		token, err := dec.RawToken()
		if err != nil {
			return ""
		}
		switch token := token.(type) {
		case xml.StartElement:
			return strings.ToLower(token.Name.Local)
		case xml.Directive:
			if strings.HasPrefix(strings.ToLower(string(token)), "doctype html") { // a page may leave out <html>
				return "html"
			}
		}
	}
}

// Check returns the problem of this content in a field of type [File] or [Image], if it has one.
func (c Content) Check(t Type) (validate.Problem, bool) {
	switch {
	case c == "":
		return fileContent.Because(validate.Text{EN: "the file is empty", DE: "die Datei ist leer"}), true
	case c == "text/html":
		return fileContent.Because(validate.Text{EN: "an HTML page", DE: "eine HTML-Seite"}), true
	case t == Image && !strings.HasPrefix(string(c), "image/"):
		return fileContent.Because(validate.Text{EN: "{1}, not an image", DE: "{1}, kein Bild"}, string(c)), true
	}
	return validate.Problem{}, false
}
