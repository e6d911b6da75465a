package normalize

import (
	"bytes"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
	"golang.org/x/text/encoding/charmap"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func (n *Normalizer) appendText(dst, text []byte) []byte {
	text = cleanControls(text)
	if bytes.IndexByte(text, '<') >= 0 || bytes.IndexByte(text, '&') >= 0 {
		text = cleanControls(n.strip(text)) // again, since &#13; is a CR
	}
	if Blank(text) {
		return append(dst, jsonx.Null...)
	}
	dst, suspect := appendEscaped(dst, text)
	if suspect {
		n.checkMojibake(text)
	}
	return dst
}

func cleanControls(text []byte) []byte {
	if bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, nil)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return text
}

// strip removes tags and decodes entities. bluemonday defines the result, but
// costs microseconds a string, so it is skipped where the scan has the same one.
func (n *Normalizer) strip(text []byte) []byte {
	if entity := firstEntity(text); entity != nil {
		n.report(validate.TextEntities.Because(validate.Text{EN: "has {1}", DE: "enthält {1}"}, string(entity)))
	}
	scan := scanMarkup(n.stripped[:0], text)
	n.stripped = scan.out
	if scan.lost != nil {
		n.report(validate.TextLost.Because(validate.Text{EN: "{1} may be dropped", DE: "{1} kann verloren gehen"}, string(scan.lost)))
	}
	if scan.glued != nil {
		n.report(validate.TextGlued.Because(validate.Text{EN: `stored as "{1}"`, DE: `gespeichert als "{1}"`}, string(scan.glued)))
	}
	if scan.unusual {
		return sanitize(text)
	}
	return scan.out
}

var strict = sync.OnceValue(bluemonday.StrictPolicy)

func sanitize(text []byte) []byte {
	// HTML knows entities without a semicolon, which would turn &section into §ion.
	guarded := make([]byte, 0, len(text)+16)
	for i, c := range text {
		if guarded = append(guarded, c); c == '&' {
			if _, size := entityAt(text[i:]); size == 0 {
				guarded = append(guarded, "amp;"...)
			}
		}
	}
	return []byte(html.UnescapeString(string(strict().SanitizeBytes(guarded))))
}

// escapes holds what a byte becomes in HTML inside a JSON string, or nothing if it stays.
var escapes, needsLook = func() (escapes [256]string, needsLook [256]bool) {
	for c := range byte(' ') {
		escapes[c] = string(bytes.Trim(jsonx.Quote(string(c)), `"`))
	}
	escapes['\\'] = `\\`
	escapes['&'], escapes['<'], escapes['>'], escapes['"'], escapes['\''] = "&amp;", "&lt;", "&gt;", "&quot;", "&#039;"
	for c, escape := range escapes {
		needsLook[c] = escape != ""
	}
	// The second bytes of Â Ã Å â ï ð, with which mojibake starts.
	for _, c := range []byte{0x82, 0x83, 0x85, 0xa2, 0xaf, 0xb0} {
		needsLook[c] = true
	}
	return escapes, needsLook
}()

func appendEscaped(dst, text []byte) (out []byte, maybeMojibake bool) {
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		switch {
		case !needsLook[c]:
		case c >= utf8.RuneSelf:
			maybeMojibake = maybeMojibake || i > 0 && text[i-1] == 0xc3 && i+1 < len(text) && text[i+1] >= utf8.RuneSelf
		default:
			dst = append(append(dst, text[start:i]...), escapes[c]...)
			start = i + 1
		}
	}
	return append(append(dst, text[start:]...), '"'), maybeMojibake
}

// What UTF-8 looks like in Windows-1252, for the characters that feeds really have.
var mojibake = func() *regexp.Regexp {
	const tail = `[\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]`
	return regexp.MustCompile(`^(?:[ÂÃ]` + tail + `|Å[“¡¾\x{93}]|â[€‚„\x{80}\x{82}\x{84}]` + tail + `|ï»¿|ï¿½|ð[Ÿ\x{9f}]` + tail + tail + `)`)
}()

func (n *Normalizer) checkMojibake(text []byte) {
	for i := 0; i+2 < len(text); i++ {
		if text[i] != 0xc3 || !needsLook[text[i+1]] {
			continue
		}
		found := mojibake.Find(text[i:min(i+12, len(text))])
		if found == nil {
			continue
		}
		var meant []byte
		for _, r := range string(found) {
			c, ok := charmap.Windows1252.EncodeRune(r)
			if !ok {
				c = byte(r) // a control character of Latin-1
			}
			meant = append(meant, c)
		}
		n.report(validate.TextMojibake.Because(validate.Text{EN: `"{1}" was probably "{2}"`, DE: `"{1}" war vermutlich "{2}"`}, string(found), string(meant)))
		return
	}
}
