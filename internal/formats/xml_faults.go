package formats

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func malformed(line int, detail validate.Text, args ...string) *flaw {
	return &flaw{invalidXML.Because(detail, args...), line}
}

func tooDeep(line int) *flaw {
	return &flaw{limitExceeded.Because(nestedTooDeep, strconv.Itoa(jsonx.MaxDepth)), line}
}

// explain turns the decoder's error in a token that starts at a line into a flaw, a read error, or io.EOF.
// The input's error goes first: the decoder often takes it for a fault of syntax.
func (t *tokenizer) explain(err error, tokenLine int) error {
	cause := t.input.err
	if control, ok := errors.AsType[controlError](cause); ok {
		return malformed(t.line(), controlCharacter, control.Error()).fixedBy(fixControl)
	}
	switch {
	case cause == nil:
		return syntaxFlaw(err, t.line())
	case errors.Is(cause, errLongToken):
		return &flaw{limitExceeded.Because(tokenIsHuge), tokenLine}
	case errors.Is(cause, errNotUTF8):
		return malformed(t.line(), notUTF8).fixedBy(fixXMLEncoding).forOperator(setEncoding, "windows-1252")
	case errors.Is(cause, io.EOF):
		return t.explainEnd(errors.Is(err, io.EOF))
	}
	return cause
}

func (t *tokenizer) explainEnd(betweenTokens bool) error {
	switch {
	case t.depth() > 0:
		last := t.open[t.depth()-1]
		return malformed(t.line(), cutInElement, written(last.name), strconv.Itoa(last.line)).fixedBy(fixCut)
	case !betweenTokens:
		return malformed(t.line(), cutInMarkup).fixedBy(fixCut)
	case t.offset() == 0:
		return malformed(1, emptyBody).fixedBy(fixNoRoot)
	case !t.hasRoot:
		return malformed(t.line(), noRoot).fixedBy(fixNoRoot)
	}
	return io.EOF
}

// syntaxFlaw words the commonest faults itself. encoding/xml tells them apart only by their text.
func syntaxFlaw(err error, line int) *flaw {
	message := strings.TrimPrefix(err.Error(), "xml: ")
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = syntax.Msg
	}
	entity, isEntity := strings.CutPrefix(message, "invalid character entity ")
	entity, isBare := strings.CutSuffix(entity, " (no semicolon)")
	character, isControl := strings.CutPrefix(message, "illegal character code ")
	switch {
	case isEntity && isBare:
		return malformed(line, bareAmpersand, excerpt([]byte(entity))).fixedBy(fixEscape)
	case isEntity:
		return malformed(line, unknownEntity, excerpt([]byte(entity))).fixedBy(fixEntity)
	case isControl:
		return malformed(line, controlCharacter, character).fixedBy(fixControl)
	case message == "expected element name after <", message == "unescaped < inside quoted string":
		return malformed(line, bareBracket).fixedBy(fixEscape)
	}
	return malformed(line, badSyntax, excerpt([]byte(message)))
}
