package check

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	fixHTML = validate.Text{
		EN: "use the URL of the API itself, and have it answer with JSON, not with a login or error page",
		DE: "die URL der API selbst verwenden und mit JSON antworten, nicht mit einer Anmelde- oder Fehlerseite",
	}
	fixForeign = validate.Text{
		EN: "send the rows as one JSON array, with the header Content-Type: application/json",
		DE: "die Zeilen als ein JSON-Array senden, mit dem Header Content-Type: application/json",
	}
	textComesFirst = validate.Text{EN: "text comes before the JSON: {1}", DE: "vor dem JSON steht Text: {1}"}
	fixTextFirst   = validate.Text{
		EN: "send nothing but the JSON; write notices and warnings to the server's log",
		DE: "nichts als das JSON senden; Hinweise und Warnungen ins Log des Servers schreiben",
	}
	anXMLDocument  = validate.Text{EN: "an XML document", DE: "ein XML-Dokument"}
	bodyIsEmpty    = validate.Text{EN: "the body is empty", DE: "der Body ist leer"}
	undeclaredGzip = validate.Text{
		EN: "gzip data without a Content-Encoding header",
		DE: "gzip-Daten ohne den Header Content-Encoding",
	}
	fixDeclaredGzip = validate.Text{
		EN: "send the header Content-Encoding: gzip, or do not compress",
		DE: "den Header Content-Encoding: gzip senden oder nicht komprimieren",
	}
)

// otherFormat recognizes a body that was never meant to be UTF-8 JSON, or not that alone.
func otherFormat(body []byte) (validate.Problem, bool) {
	text := jsonx.TrimLeft(body)
	if len(text) == 0 {
		return invalidJSON.Because(bodyIsEmpty), true
	}
	if name := foreignFormat(body); name != nil {
		return invalidJSON.Because(*name).FixedBy(fixForeign), true
	}
	if before := textBeforeJSON(body); before != "" {
		return invalidJSON.Because(textComesFirst, before).FixedBy(fixTextFirst), true
	}
	kind := mimetype.Detect(body)
	isUTF16 := strings.Contains(kind.String(), "utf-16") || bytes.HasPrefix(body, []byte("[\x00")) || bytes.HasPrefix(body, []byte("\x00["))
	isTable := kind.Is("text/csv") || kind.Is("text/tab-separated-values")
	switch {
	case kind.Is("application/gzip"):
		return invalidJSON.Because(undeclaredGzip).FixedBy(fixDeclaredGzip), true
	case IsXML(body):
		return invalidJSON.Because(anXMLDocument).FixedBy(fixForeign).ForOperator(setFormat, "xml"), true
	case isUTF16:
		return invalidJSON.Because(validate.Text{EN: "the text is UTF-16, not UTF-8", DE: "der Text ist UTF-16, nicht UTF-8"}).FixedBy(fixUTF8), true
	case text[0] == '<':
		return invalidJSON.Because(validate.Text{EN: "an HTML page", DE: "eine HTML-Seite"}).FixedBy(fixHTML), true
	case isTable && !startsAsJSON(body):
		return invalidJSON.Because(validate.Text{EN: "a CSV table", DE: "eine CSV-Tabelle"}).FixedBy(fixForeign).ForOperator(setFormat, "csv"), true
	}
	return validate.Problem{}, false
}

// foreignFormats are those that providers offer and that we cannot read, by their first bytes.
var foreignFormats = []struct {
	start *regexp.Regexp
	name  validate.Text
}{
	{regexp.MustCompile(`(?i)^\x{feff}?\s*BEGIN:VCALENDAR`), validate.Text{EN: "an iCalendar file", DE: "eine iCalendar-Datei"}},
	{regexp.MustCompile(`(?i)^\x{feff}?\s*BEGIN:VCARD`), validate.Text{EN: "a vCard file", DE: "eine vCard-Datei"}},
	{regexp.MustCompile(`^%PDF-`), validate.Text{EN: "a PDF document", DE: "ein PDF-Dokument"}},
	{regexp.MustCompile(`^PK\x03\x04(?s:.*)(xl/|opendocument\.spreadsheet)`), workbook},
	{regexp.MustCompile(`^PK\x03\x04`), validate.Text{EN: "a ZIP archive, such as a workbook", DE: "ein ZIP-Archiv, etwa eine Arbeitsmappe"}},
}

var workbook = validate.Text{EN: "a spreadsheet workbook, such as Excel's", DE: "eine Arbeitsmappe, etwa von Excel"}

// foreignFormat names a body that none of our formats reads, or returns nil.
func foreignFormat(body []byte) *validate.Text {
	head := body[:min(len(body), 8<<10)]
	if bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")) { // Excel before 2007
		return &workbook
	}
	for _, format := range foreignFormats {
		if format.start.Match(head) {
			return &format.name
		}
	}
	return nil
}

// IsForeign reports whether a body is in a format that we can name and cannot read.
func IsForeign(body []byte) bool { return foreignFormat(body) != nil || textBeforeJSON(body) != "" }

func startsAsJSON(body []byte) bool {
	body, _, _ = BOM(body)
	text := jsonx.TrimLeft(body)
	return len(text) > 0 && (text[0] == '[' || text[0] == '{')
}

var startOfRows = regexp.MustCompile(`\[\s*\{|\{\s*"`)

// textBeforeJSON returns what stands before a body's JSON, such as a PHP notice. It is empty if the body is not like that.
func textBeforeJSON(body []byte) string {
	if startsAsJSON(body) {
		return ""
	}
	const mostTries = 8 // a notice may have brackets of its own
	for _, at := range startOfRows.FindAllIndex(body[:min(len(body), 64<<10)], mostTries) {
		if jsonx.Valid(body[at[0]:]) {
			return readable(body[:at[0]])
		}
	}
	return ""
}
