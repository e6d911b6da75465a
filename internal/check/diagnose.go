package check

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	nestsTooDeep = validate.Text{EN: "nesting deeper than {1} levels", DE: "mehr als {1} Verschachtelungsebenen"}
	fixFlatten   = validate.Text{EN: "send flatter rows", DE: "flachere Zeilen senden"}
	theRowIs     = validate.Text{EN: "the row is", DE: "die Zeile ist"}
	theBodyIs    = validate.Text{EN: "the body is", DE: "der Body ist"}
	secondObject = validate.Text{
		EN: "JSON Lines: a second object starts",
		DE: "JSON Lines: ein zweites Objekt beginnt",
	}
	fixJSONLines = validate.Text{
		EN: "put commas between the objects and [ ] around them",
		DE: "Kommas zwischen die Objekte und [ ] darum setzen",
	}
	textAfterJSON = validate.Text{
		EN: "more text follows the end of the JSON",
		DE: "nach dem Ende des JSON folgt weiterer Text",
	}
	jsonCutOff  = validate.Text{EN: "the JSON is cut off", DE: "das JSON bricht ab"}
	notUTF8Byte = validate.Text{
		EN: "not UTF-8, probably Latin-1: byte {1}",
		DE: "kein UTF-8, vermutlich Latin-1: Byte {1}",
	}
	loneSurrogate = validate.Text{
		EN: "half an emoji: the lone surrogate {1}",
		DE: "ein halbes Emoji: das einzelne Surrogat {1}",
	}
	fixSurrogate = validate.Text{
		EN: "shorten text by characters, not by UTF-16 units",
		DE: "Text nach Zeichen kürzen, nicht nach UTF-16-Einheiten",
	}
	trailingComma    = validate.Text{EN: "a comma with nothing after it", DE: "ein Komma, auf das nichts folgt"}
	unescapedControl = validate.Text{
		EN: "the control character {1} is not escaped",
		DE: "das Steuerzeichen {1} ist nicht maskiert",
	}
	unexpectedCharacter = validate.Text{EN: "unexpected {1}", DE: "unerwartetes {1}"}
	atLineAndColumn     = validate.Text{EN: "at line {1}, column {2}", DE: "in Zeile {1}, Spalte {2}"}
)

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
			tooDeep := limitExceeded.Because(nestsTooDeep, strconv.Itoa(jsonx.MaxDepth)).FixedBy(fixFlatten)
			return at(tooDeep, body, int(dec.InputOffset())-1), 0
		}
		if kind := token.Kind(); atRow && kind != ']' && stranger == 0 {
			rows++
			if kind != '{' {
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
	return validate.Problem{Rule: rowNotObject, Detail: join(theRowIs, kindName(stranger))}, rows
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
	return validate.Problem{Rule: notArray, Detail: join(theBodyIs, kindName(top))}
}

func trailing(body []byte, offset int) validate.Problem {
	if p, ok := otherFormat(body); ok { // a quoted CSV cell is a JSON value
		return p
	}
	if jsontext.Value(body).Kind() == '{' && body[offset] == '{' {
		return at(invalidJSON.Because(secondObject), body, offset).
			FixedBy(fixJSONLines).
			ForOperator(setFormat, "jsonl")
	}
	return at(invalidJSON.Because(textAfterJSON), body, offset)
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
		p, offset = invalidJSON.Because(jsonCutOff), len(body)
	case r == utf8.RuneError && size == 1:
		p = invalidJSON.Because(notUTF8Byte,
			"0x"+strings.ToUpper(strconv.FormatUint(uint64(rest[0]), 16))).FixedBy(fixUTF8)
	case surrogate.Match(rest):
		p = invalidJSON.Because(loneSurrogate, string(rest[:6])).
			FixedBy(fixSurrogate)
	case r == ',' && startsWithClosingBracket(rest[1:]):
		p = invalidJSON.Because(trailingComma)
	case r < ' ':
		p = invalidJSON.Because(unescapedControl, strconv.QuoteRune(r))
	default:
		p = invalidJSON.Because(unexpectedCharacter, strconv.QuoteRune(r))
	}
	return at(p, body, offset)
}

func startsWithClosingBracket(text []byte) bool {
	text = jsonx.TrimLeft(text)
	return len(text) > 0 && (text[0] == ']' || text[0] == '}')
}

// at adds the line and column of an offset, counted from 1 in characters.
func at(p validate.Problem, body []byte, offset int) validate.Problem {
	before := body[:offset]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	p.Detail = join(p.Detail, atLineAndColumn.With(strconv.Itoa(line), strconv.Itoa(column)))
	return p
}

func join(a, b validate.Text) validate.Text {
	return validate.Text{
		EN: a.In(validate.English) + " " + b.In(validate.English),
		DE: a.In(validate.German) + " " + b.In(validate.German),
	}
}
