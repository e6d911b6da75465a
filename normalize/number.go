package normalize

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	notANumber     = validate.Text{EN: "not a number", DE: "keine Zahl"}
	hasTwoReadings = validate.Text{EN: "it could be {1} or {2}", DE: "das kann {1} oder {2} sein"}
	setDecimal     = validate.Text{
		EN: `set the field's decimal to "." or ",", whichever the provider uses before fractions`,
		DE: `decimal des Felds auf "." oder "," setzen, je nachdem, was der Anbieter vor Bruchteilen verwendet`,
	}
	otherDecimal = validate.Text{EN: `not a number with "{1}" before its fraction`, DE: `keine Zahl mit "{1}" vor dem Bruchteil`}
)

// appendNumber keeps the digits as they are sent, so that no float rounds them.
func (n *Normalizer) appendNumber(dst, value []byte) []byte {
	if value[0] == '-' || isDigit(value[0]) {
		return append(dst, value...)
	}
	text := string(bytes.TrimFunc(jsonx.Text(value, &n.unquoted), isSpace))
	if text == "" {
		return append(dst, jsonx.Null...)
	}
	withPoint, withComma := readNumber(text, '.'), readNumber(text, ',')
	number := withPoint
	if n.Decimal == ',' || n.Decimal == 0 && withPoint == "" {
		number = withComma
	}
	switch {
	case withPoint == "" && withComma == "":
		n.report(numberInvalid.Because(notANumber))
	case number == "":
		n.report(numberInvalid.Because(otherDecimal, string(n.Decimal)))
	case n.Decimal == 0 && withComma != "" && withComma != number:
		n.report(numberInvalid.Because(hasTwoReadings, withPoint, withComma).ForOperator(setDecimal))
	default:
		dst = append(dst, number...)
	}
	return dst
}

var (
	plainSeparators = strings.NewReplacer("\u2019", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2212", "-")
	// The whole part has no separator, or the same one before each three digits.
	wholePart = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(('\d{3})+|( \d{3})+|(,\d{3})+|(\.\d{3})+))$`)
	notDigit  = regexp.MustCompile(`\D`)
)

// readNumber returns text as a JSON number, if it is one with that decimal mark, and otherwise nothing.
func readNumber(text string, decimal byte) string {
	text, isNegative := strings.CutPrefix(plainSeparators.Replace(text), "-")
	if !isNegative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, hasFraction := strings.Cut(text, string(decimal))
	hasBadFraction := hasFraction && (fraction == "" || notDigit.MatchString(fraction))
	if text == "" || hasBadFraction || !wholePart.MatchString(whole) {
		return ""
	}
	number := strings.TrimLeft(notDigit.ReplaceAllString(whole, ""), "0")
	if number == "" {
		number = "0"
	}
	if hasFraction {
		number += "." + fraction
	}
	if isNegative {
		number = "-" + number
	}
	return number
}
