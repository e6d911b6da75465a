package normalize

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
	"golang.org/x/text/encoding/charmap"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func (n *Normalizer) appendText(dst, value []byte) []byte {
	text := value
	if value[0] == '"' {
		text = value[1 : len(value)-1]
	}
	// Most text has nothing to change, and one look at each byte shows that.
	found := classes.in(text)
	if found&escaped != 0 {
		text = cleanControls(jsonx.Text(value, &n.unquoted))
	}
	// Controls are cleaned again, since &#13; is a CR.
	switch hasMarkup := found&markup != 0 || found&escaped != 0 && classes.in(text)&markup != 0; {
	case hasMarkup && n.Readable:
		text = cleanControls(n.readable(text))
	case hasMarkup:
		text = cleanControls(n.strip(text))
	case n.Readable:
		text = bytes.TrimFunc(text, isSpace)
	}
	if Blank(text) {
		return append(dst, jsonx.Null...)
	}
	if dst = append(dst, '"'); found == 0 {
		return append(append(dst, text...), '"')
	}
	dst, found = appendEscaped(dst, text)
	if found&mojibakeLead != 0 {
		n.checkMojibake(text)
	}
	return append(dst, '"')
}

// The classes of bytes that text cannot simply be copied with.
const (
	escaped      = 1 << iota // the backslash of a JSON escape
	markup                   // < and &
	replaced                 // has an entry in escapes
	mojibakeLead             // the second byte of Â Ã Å â ï ð
)

func cleanControls(text []byte) []byte {
	if bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, nil)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return text
}

var mayBeDropped = validate.Text{EN: "{1} may be dropped", DE: "{1} kann verloren gehen"}

// strip removes tags and decodes entities. bluemonday defines the result, but
// costs microseconds a string, so it is skipped where the scan has the same one.
func (n *Normalizer) strip(text []byte) []byte {
	entity := firstEntity(text)
	if entity != nil {
		n.report(textEntities.Because(validate.Text{EN: "has {1}", DE: "enthält {1}"}, string(entity)))
	}
	scan := scanMarkup(n.stripped[:0], text, entity != nil)
	n.stripped = scan.out
	if scan.lost != nil {
		n.report(textLost.Because(mayBeDropped, string(scan.lost)))
	}
	if scan.glued != nil {
		n.report(textGlued.Because(validate.Text{EN: `stored as "{1}"`, DE: `gespeichert als "{1}"`}, string(scan.glued)))
	}
	if scan.unusual {
		return sanitize(text)
	}
	return scan.out
}

var strict = sync.OnceValue(bluemonday.StrictPolicy)

func sanitize(text []byte) []byte {
	// HTML knows entities without a semicolon, which would turn &section into §ion.
	// Such an & hides as a byte that UTF-8 never has: &amp; would stay undecoded in <xmp>.
	const hidden = "\xff"
	guarded := bytes.Clone(text)
	for i, c := range text {
		if c == '&' {
			if _, size := entityAt(text[i:]); size == 0 {
				guarded[i] = hidden[0]
			}
		}
	}
	return []byte(strings.ReplaceAll(html.UnescapeString(string(strict().SanitizeBytes(guarded))), hidden, "&"))
}

// escapes holds what a byte becomes in HTML inside a JSON string, or nothing if it stays.
var escapes, classes = func() (escapes [256]string, classes byteClasses) {
	for c := range byte(' ') {
		escapes[c] = string(bytes.Trim(jsonx.Quote(string(c)), `"`))
	}
	escapes['\\'] = `\\`
	escapes['&'], escapes['<'], escapes['>'], escapes['"'], escapes['\''] = "&amp;", "&lt;", "&gt;", "&quot;", "&#039;"
	classes['\\'], classes['<'], classes['&'] = escaped, markup, markup
	for c, escape := range escapes {
		if escape != "" {
			classes[c] |= replaced
		}
	}
	for _, lead := range []string{"Â", "Ã", "Å", "â", "ï", "ð"} {
		classes[lead[1]] = mojibakeLead
	}
	return escapes, classes
}()

func appendEscaped(dst, text []byte) (out []byte, found uint8) {
	start := 0
	for i := classes.next(text, 0); i < len(text); i = classes.next(text, i+1) {
		class := classes[text[i]]
		if found |= class; class&replaced != 0 {
			dst, start = append(append(dst, text[start:i]...), escapes[text[i]]...), i+1
		}
	}
	return append(dst, text[start:]...), found
}

// What UTF-8 looks like in Windows-1252, for the characters that feeds really have.
var mojibake = func() *regexp.Regexp {
	const tail = `[\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]`
	return regexp.MustCompile(`^(?:[ÂÃ]` + tail + `|Å[“¡¾\x{93}]|â[€‚„\x{80}\x{82}\x{84}]` + tail + `|ï»¿|ï¿½|ð[Ÿ\x{9f}]` + tail + tail + `)`)
}()

func (n *Normalizer) checkMojibake(text []byte) {
	for i := 0; i+2 < len(text); i++ {
		if text[i] != 0xc3 || classes[text[i+1]] != mojibakeLead || text[i+2] < utf8.RuneSelf {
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
		n.report(textMojibake.Because(validate.Text{EN: `"{1}" was probably "{2}"`, DE: `"{1}" war vermutlich "{2}"`}, string(found), string(meant)))
		return
	}
}
