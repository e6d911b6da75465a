package check

import (
	"bytes"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/validate"
)

var (
	gotThen        = validate.Text{EN: "got {1},", DE: "erhalten: {1},"}
	gotHTML        = validate.Text{EN: "got {1}, an HTML page", DE: "erhalten: {1}, eine HTML-Seite"}
	gotType        = validate.Text{EN: "got {1}", DE: "erhalten: {1}"}
	startsWithBOM  = validate.Text{EN: "the first bytes are EF BB BF", DE: "die ersten Bytes sind EF BB BF"}
	noContentType  = validate.Text{EN: "the response has no Content-Type", DE: "die Antwort hat keinen Content-Type"}
	gotXML         = validate.Text{EN: "got {1}, an XML document", DE: "erhalten: {1}, ein XML-Dokument"}
	gotTextFirst   = validate.Text{EN: "got {1}, with text before the JSON: {2}", DE: "erhalten: {1}, mit Text vor dem JSON: {2}"}
	fixTextAndType = validate.Text{
		EN: "print nothing before the JSON, and send Content-Type: application/json",
		DE: "vor dem JSON nichts ausgeben und Content-Type: application/json senden",
	}
)

// AcceptedTypes is the Accept header with which a page of the contract is asked for.
const AcceptedTypes = "application/json, text/json, */*;q=0.1"

// ContentType checks a page's Content-Type header. The body only helps to say what came instead.
func ContentType(header string, body []byte) (validate.Problem, bool) {
	name, _, _ := strings.Cut(header, ";")
	switch name = strings.ToLower(strings.TrimSpace(name)); {
	case name == "application/json", name == "text/json":
		return validate.Problem{}, false
	case name == "" && IsXML(body):
		return contentType.Because(noContentType).FixedBy(fixForeign).ForOperator(setFormat, "xml"), true
	case name == "":
		return contentType.Because(noContentType), true
	case foreignFormat(body) != nil:
		detail := join(gotThen.With(name), *foreignFormat(body))
		return validate.Problem{Rule: contentType, Detail: detail}.FixedBy(fixForeign), true
	case IsXML(body) && textBeforeJSON(body) == "":
		return contentType.Because(gotXML, name).FixedBy(fixForeign).ForOperator(setFormat, "xml"), true
	case mimetype.Detect(body).Is("text/html") && textBeforeJSON(body) == "":
		return contentType.Because(gotHTML, name).FixedBy(fixHTML), true
	}
	if before := textBeforeJSON(body); before != "" {
		return contentType.Because(gotTextFirst, name, before).FixedBy(fixTextAndType), true
	}
	if mayBeJSON := len(body) == 0 || startsAsJSON(body); !mayBeJSON {
		return contentType.Because(gotType, name).FixedBy(fixForeign), true
	}
	return contentType.Because(gotType, name), true
}

// BOM returns the body without a UTF-8 byte order mark, and the problem if it had one.
func BOM(body []byte) ([]byte, validate.Problem, bool) {
	rest, found := bytes.CutPrefix(body, []byte("\xef\xbb\xbf"))
	return rest, bom.Because(startsWithBOM), found
}
