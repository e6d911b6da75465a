package normalize

import (
	"bytes"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func (n *Normalizer) appendText(dst, value []byte) []byte {
	text := value
	if value[0] == '"' {
		text = value[1 : len(value)-1]
	} else {
		n.checkBareValue(value)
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
	isMojibake := found&mojibakeLead != 0 && n.checkMojibake(text)
	if found&damageLead != 0 && !isMojibake {
		n.checkDamage(text)
	}
	return append(dst, '"')
}

// The classes of bytes that text cannot simply be copied with.
const (
	escaped      = 1 << iota // the backslash of a JSON escape
	markup                   // < and &
	replaced                 // has an entry in escapes
	mojibakeLead             // the second byte of Â Ã Å â ï ð
	damageLead               // the first byte of U+FFFD, and of the C1 controls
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

var (
	mayBeDropped = validate.Text{EN: "{1} may be dropped", DE: "{1} kann verloren gehen"}
	runsTogether = validate.Text{EN: `the stored text has "{1}"`, DE: `im gespeicherten Text steht "{1}"`}
	fixDigits    = validate.Text{
		EN: "write the numbers so that they read right without tags, as in 10³ or \"30 instead of 40\"",
		DE: "die Zahlen so schreiben, dass sie auch ohne Tags stimmen, etwa 10³ oder \"30 statt 40\"",
	}
)

// strip removes tags and decodes entities. bluemonday defines the result, but
// costs microseconds a string, so it is skipped where the scan has the same one.
func (n *Normalizer) strip(text []byte) []byte {
	entity := firstEntity(text)
	if entity != nil {
		if n.lastEntity == nil || string(entity) != n.lastEntity[0] { // it is nearly always the same one
			n.lastEntity = []string{string(entity)}
		}
		n.report(textEntities.Because(validate.Text{EN: "has {1}", DE: "enthält {1}"}, n.lastEntity...))
	}
	scan := scanMarkup(n.stripped[:0], text, entity != nil)
	n.stripped = scan.out
	if scan.lost != nil {
		n.report(textLost.Because(mayBeDropped, string(scan.lost)))
	}
	if scan.glued != nil {
		p := textGlued.Because(runsTogether, string(scan.glued))
		if scan.gluedDigits {
			p = p.FixedBy(fixDigits)
		}
		n.report(p)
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
	classes["\ufffd"[0]], classes["\u0080"[0]] = damageLead, damageLead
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
