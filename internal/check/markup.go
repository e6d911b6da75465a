package check

import (
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// The name of the doctype or the root, behind any declaration, processing instructions and comments.
	firstName = regexp.MustCompile(`(?is)^(?:[\s\x{feff}]|<\?[^>]*>|<!--(?:-?[^-])*-->)*<(?:!doctype\s+)?([\pL_][\pL\pN_.:-]*)`)
	// An error page or a PHP notice often lacks <html>.
	htmlName    = regexp.MustCompile(`(?i)^(html|head|body|meta|title|script|style|div|center|h1|p|pre|br|b|font)$`)
	declaration = regexp.MustCompile(`^[\s\x{feff}]*<\?xml\s`)
)

// IsXML reports whether a body starts as an XML document does, and not as an HTML page.
func IsXML(body []byte) bool {
	head := markupHead(body)
	return (declaration.Match(head) || firstName.Match(head)) && !IsHTML(body)
}

// IsHTML reports whether a body starts as an HTML page does, or a part of one.
func IsHTML(body []byte) bool {
	head := markupHead(body)
	match := firstName.FindSubmatch(head)
	switch {
	case match == nil:
		return false
	case declaration.Match(head):
		return string(match[1]) == "html"
	}
	return htmlName.Match(match[1])
}

// markupHead returns the start of a body in an encoding in which its tags are ASCII.
func markupHead(body []byte) []byte {
	head := body[:min(len(body), 64<<10)]
	var withoutBOM transform.Transformer = transform.Nop
	switch string(head[:min(len(head), 2)]) {
	case "<\x00":
		withoutBOM = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case "\x00<":
		withoutBOM = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	head, _, _ = transform.Bytes(unicode.BOMOverride(withoutBOM), head)
	return head
}
