package check

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	noContentType  = validate.Text{EN: "the response has no Content-Type", DE: "die Antwort hat keinen Content-Type"}
	gotXML         = validate.Text{EN: "got {1}, an XML document", DE: "erhalten: {1}, ein XML-Dokument"}
	gotTextFirst   = validate.Text{EN: "got {1}, with text before the JSON: {2}", DE: "erhalten: {1}, mit Text vor dem JSON: {2}"}
	fixTextAndType = validate.Text{
		EN: "print nothing before the JSON, and send Content-Type: application/json",
		DE: "vor dem JSON nichts ausgeben und Content-Type: application/json senden",
	}
)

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
		detail := join(validate.Text{EN: "got {1},", DE: "erhalten: {1},"}.With(name), *foreignFormat(body))
		return validate.Problem{Rule: contentType, Detail: detail}.FixedBy(fixForeign), true
	case IsXML(body) && textBeforeJSON(body) == "":
		return contentType.Because(gotXML, name).FixedBy(fixForeign).ForOperator(setFormat, "xml"), true
	case mimetype.Detect(body).Is("text/html") && textBeforeJSON(body) == "":
		return contentType.Because(validate.Text{EN: "got {1}, an HTML page", DE: "erhalten: {1}, eine HTML-Seite"}, name).FixedBy(fixHTML), true
	}
	if before := textBeforeJSON(body); before != "" {
		return contentType.Because(gotTextFirst, name, before).FixedBy(fixTextAndType), true
	}
	if mayBeJSON := len(body) == 0 || startsAsJSON(body); !mayBeJSON {
		return contentType.Because(validate.Text{EN: "got {1}", DE: "erhalten: {1}"}, name).FixedBy(fixForeign), true
	}
	return contentType.Because(validate.Text{EN: "got {1}", DE: "erhalten: {1}"}, name), true
}

// BOM returns the body without a UTF-8 byte order mark, and the problem if it had one.
func BOM(body []byte) ([]byte, validate.Problem, bool) {
	rest, found := bytes.CutPrefix(body, []byte("\xef\xbb\xbf"))
	return rest, bom.Because(validate.Text{EN: "the first bytes are EF BB BF", DE: "die ersten Bytes sind EF BB BF"}), found
}

// Diagnose says what is wrong with a body that is not a JSON array of objects,
// and in which row, if it is a row's fault. It is the slow path, for a page that has failed.
func Diagnose(body []byte) (p validate.Problem, row int) {
	dec := jsonx.NewDecoder(body)
	var stranger jsontext.Kind
	rows := 0
	for first := true; first || dec.StackDepth() > 0; first = false {
		atRow := dec.StackDepth() == 1
		token, err := dec.ReadToken()
		if err != nil {
			return syntax(body, err), 0
		}
		if dec.StackDepth() > jsonx.MaxDepth {
			return at(limitExceeded.Because(validate.Text{EN: "nesting deeper than {1} levels", DE: "mehr als {1} Verschachtelungsebenen"}, strconv.Itoa(jsonx.MaxDepth)), body, int(dec.InputOffset())-1).FixedBy(validate.Text{EN: "send flatter rows", DE: "flachere Zeilen senden"}), 0
		}
		if kind := token.Kind(); atRow && kind != ']' && stranger == 0 {
			if rows++; kind != '{' {
				stranger = kind
			}
		}
	}
	if rest := jsonx.TrimLeft(body[dec.InputOffset():]); len(rest) > 0 {
		return trailing(body, len(body)-len(rest)), 0
	}
	if top := jsontext.Value(body).Kind(); top != '[' {
		return unwrapped(body, top), 0
	}
	return validate.Problem{Rule: rowNotObject, Detail: join(validate.Text{EN: "the row is", DE: "die Zeile ist"}, kindName(stranger))}, rows
}

func kindName(kind jsontext.Kind) validate.Text {
	switch kind {
	case '"':
		return validate.Text{EN: "a string", DE: "ein String"}
	case '0':
		return validate.Text{EN: "a number", DE: "eine Zahl"}
	case '[':
		return validate.Text{EN: "an array", DE: "ein Array"}
	case '{':
		return validate.Text{EN: "an object", DE: "ein Objekt"}
	default:
		return validate.Text{EN: kind.String(), DE: kind.String()}
	}
}

var (
	rowsAreWrapped = validate.Text{EN: `an object, with the rows wrapped in "{1}"`, DE: `ein Objekt, mit den Zeilen in "{1}"`}
	fixUnwrap      = validate.Text{
		EN: `send the rows in "{1}" as the whole body, in one array`,
		DE: `die Zeilen in "{1}" als ganzen Body senden, in einem Array`,
	}
	setRows = validate.Text{
		EN: `set source.rows to "{1}" and point Flyo at flyo-import serve; flyo-import init writes that config`,
		DE: `source.rows auf "{1}" setzen und Flyo auf flyo-import serve richten; flyo-import init schreibt diese Konfiguration`,
	}
	setFormat = validate.Text{EN: "set source.format to {1}", DE: "source.format auf {1} setzen"}
)

func unwrapped(body []byte, top jsontext.Kind) validate.Problem {
	if found := envelope.FindRows(body); len(found) > 0 && found[0].Path != envelope.Body {
		path := found[0].Path
		return notArray.Because(rowsAreWrapped, path).FixedBy(fixUnwrap, path).ForOperator(setRows, path)
	}
	return validate.Problem{Rule: notArray, Detail: join(validate.Text{EN: "the body is", DE: "der Body ist"}, kindName(top))}
}

func trailing(body []byte, offset int) validate.Problem {
	if p, ok := otherFormat(body); ok { // a quoted CSV cell is a JSON value
		return p
	}
	if jsontext.Value(body).Kind() == '{' && body[offset] == '{' {
		return at(invalidJSON.Because(validate.Text{EN: "JSON Lines: a second object starts", DE: "JSON Lines: ein zweites Objekt beginnt"}), body, offset).
			FixedBy(validate.Text{EN: "put commas between the objects and [ ] around them", DE: "Kommas zwischen die Objekte und [ ] darum setzen"}).
			ForOperator(setFormat, "jsonl")
	}
	return at(invalidJSON.Because(validate.Text{EN: "more text follows the end of the JSON", DE: "nach dem Ende des JSON folgt weiterer Text"}), body, offset)
}

var (
	surrogate = regexp.MustCompile(`(?i)^\\ud[89a-f][0-9a-f]{2}`)
	fixUTF8   = validate.Text{EN: "encode the body as UTF-8", DE: "den Body als UTF-8 kodieren"}
)

func syntax(body []byte, err error) validate.Problem {
	if p, ok := otherFormat(body); ok {
		return p
	}
	offset := len(body)
	if failure, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = min(int(failure.ByteOffset), offset), failure.Err
	}
	rest := body[offset:]
	r, size := utf8.DecodeRune(rest)
	var p validate.Problem
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		p, offset = invalidJSON.Because(validate.Text{EN: "the JSON is cut off", DE: "das JSON bricht ab"}), len(body)
	case r == utf8.RuneError && size == 1:
		p = invalidJSON.Because(validate.Text{EN: "not UTF-8, probably Latin-1: byte {1}", DE: "kein UTF-8, vermutlich Latin-1: Byte {1}"},
			"0x"+strings.ToUpper(strconv.FormatUint(uint64(rest[0]), 16))).FixedBy(fixUTF8)
	case surrogate.Match(rest):
		p = invalidJSON.Because(validate.Text{EN: "half an emoji: the lone surrogate {1}", DE: "ein halbes Emoji: das einzelne Surrogat {1}"}, string(rest[:6])).
			FixedBy(validate.Text{EN: "shorten text by characters, not by UTF-16 units", DE: "Text nach Zeichen kürzen, nicht nach UTF-16-Einheiten"})
	case r == ',' && len(jsonx.TrimLeft(rest[1:])) > 0 && strings.IndexByte("]}", jsonx.TrimLeft(rest[1:])[0]) >= 0:
		p = invalidJSON.Because(validate.Text{EN: "a comma with nothing after it", DE: "ein Komma, auf das nichts folgt"})
	case r < ' ':
		p = invalidJSON.Because(validate.Text{EN: "the control character {1} is not escaped", DE: "das Steuerzeichen {1} ist nicht maskiert"}, strconv.QuoteRune(r))
	default:
		p = invalidJSON.Because(validate.Text{EN: "unexpected {1}", DE: "unerwartetes {1}"}, strconv.QuoteRune(r))
	}
	return at(p, body, offset)
}

// at adds the line and column of an offset, counted from 1 in characters.
func at(p validate.Problem, body []byte, offset int) validate.Problem {
	before := body[:offset]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	p.Detail = join(p.Detail, validate.Text{EN: "at line {1}, column {2}", DE: "in Zeile {1}, Spalte {2}"}.With(strconv.Itoa(line), strconv.Itoa(column)))
	return p
}

func join(a, b validate.Text) validate.Text {
	return validate.Text{EN: a.In(validate.English) + " " + b.In(validate.English), DE: a.In(validate.German) + " " + b.In(validate.German)}
}
