package normalize

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// This file finds text that is stored as it is, and is probably not what was meant.

var (
	wasProbably    = validate.Text{EN: `"{1}" was probably "{2}"`, DE: `"{1}" war vermutlich "{2}"`}
	hasCharacter   = validate.Text{EN: `{1} in "{2}"`, DE: `{1} in "{2}"`}
	isBoolean      = validate.Text{EN: `a boolean, stored as "{1}"`, DE: `ein Wahrheitswert, gespeichert als "{1}"`}
	isHugeInteger  = validate.Text{EN: "an integer that does not fit into 64 bits", DE: "eine Ganzzahl, die nicht in 64 Bit passt"}
	fixHugeInteger = validate.Text{EN: "send the digits as a JSON string", DE: "die Ziffern als JSON-String senden"}
)

// checkBareValue takes a number or a boolean.
func (n *Normalizer) checkBareValue(value []byte) {
	switch {
	case value[0] == 't' || value[0] == 'f':
		n.report(textNotString.Because(isBoolean, string(value)))
	case jsonx.IsHugeInteger(value):
		n.report(textNotString.Because(isHugeInteger).FixedBy(fixHugeInteger).ForOperator(validate.Text{}))
	}
}

func (n *Normalizer) checkDamage(text []byte) {
	i := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || 0x80 <= r && r <= 0x9f })
	if i < 0 {
		return
	}
	r, _ := utf8.DecodeRune(text[i:])
	word := text[wordStart(text[:i]) : i+wordEnd(text[i:])]
	n.report(textDamaged.Because(hasCharacter, fmt.Sprintf("%U", r), string(word)))
}

// What UTF-8 looks like in Windows-1252, for the characters that feeds really have.
var mojibake = func() *regexp.Regexp {
	const tail = `[\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]`
	return regexp.MustCompile(`^(?:[ÂÃ]` + tail + `|Å[“¡¾\x{93}]|â[€‚„\x{80}\x{82}\x{84}]` + tail + `|ï»¿|ï¿½|ð[Ÿ\x{9f}]` + tail + tail + `)`)
}()

func (n *Normalizer) checkMojibake(text []byte) (found bool) {
	for i := 0; i+2 < len(text); i++ {
		if text[i] != 0xc3 || classes[text[i+1]] != mojibakeLead || text[i+2] < utf8.RuneSelf {
			continue
		}
		garbled := mojibake.Find(text[i:min(i+12, len(text))])
		if garbled == nil {
			continue
		}
		var meant []byte
		for _, r := range string(garbled) {
			c, ok := charmap.Windows1252.EncodeRune(r)
			if !ok {
				c = byte(r) // a control character of Latin-1
			}
			meant = append(meant, c)
		}
		n.report(textMojibake.Because(wasProbably, string(garbled), string(meant)))
		return true
	}
	return false
}
