package normalize

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func (n *Normalizer) appendURL(dst, text []byte) []byte {
	switch {
	case isPlainURL(text):
		dst = append(append(append(dst, '"'), text...), '"')
	case n.checkURL(string(text)):
		dst = jsonx.AppendQuote(dst, text)
	default:
		return dst
	}
	if _, query, found := bytes.Cut(text, []byte("?")); found {
		if name := expiryParameter(query); name != nil {
			n.report(fileExpiring.Because(validate.Text{EN: "it has the parameter {1}", DE: "sie hat den Parameter {1}"}, string(name)))
		}
	}
	return dst
}

const (
	oddInHost = 1 << iota
	oddInPath
)

var urlClasses = func() (classes byteClasses) {
	for i := range classes {
		if c := byte(i); !isLetter(c) && !isDigit(c) && c != '.' && c != '-' {
			classes[c] = oddInHost
			if strings.IndexByte("/_~?=&:,;+@!$'()*", c) < 0 {
				classes[c] |= oddInPath
			}
		}
	}
	return classes
}()

// isPlainURL spares the usual URL a parse. It may say no to a valid one.
func isPlainURL(text []byte) bool {
	rest, ok := bytes.CutPrefix(text, []byte("https://"))
	slash := bytes.IndexByte(rest, '/')
	return ok && slash > 0 && urlClasses.in(rest[:slash]) == 0 && urlClasses.in(rest[slash:])&oddInPath == 0
}

func (n *Normalizer) checkURL(text string) bool {
	u, err := httpx.Parse(text)
	if err != nil {
		n.report(fileURLInvalid.Because(whyNoURL(text)))
		return false
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf }) {
		p := fileURLUnencoded.Because(validate.Text{EN: "not percent-encoded", DE: "nicht prozentkodiert"})
		if trimmed := strings.TrimRightFunc(text, isSpace); trimmed != text {
			p.Detail = validate.Text{EN: "it ends in a space", DE: "sie endet mit einem Leerzeichen"}
		} else if encoded := u.String(); !strings.Contains(encoded, u.Host) {
			p.Detail = validate.Text{EN: "write the host in Punycode (xn--…)", DE: "den Host in Punycode (xn--…) schreiben"}
		} else {
			p.Send = encoded
		}
		n.report(p)
	}
	return true
}

func whyNoURL(text string) validate.Text {
	lower := strings.ToLower(text)
	switch {
	case strings.TrimLeftFunc(text, isSpace) != text:
		return validate.Text{EN: "it starts with a space", DE: "sie beginnt mit einem Leerzeichen"}
	case strings.HasPrefix(lower, "data:"):
		return validate.Text{EN: "a data: URL", DE: "eine data:-URL"}
	case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
		return validate.Text{EN: "a bad host or port, a control character or a stray %", DE: "Host oder Port fehlerhaft, ein Steuerzeichen oder ein einzelnes %"}
	case strings.Contains(text, "://"):
		return validate.Text{EN: "the scheme is not http or https", DE: "das Schema ist nicht http oder https"}
	case strings.HasPrefix(text, "//"):
		return validate.Text{EN: "https: is missing", DE: "https: fehlt"}
	}
	return validate.Text{EN: "no scheme and host", DE: "ohne Schema und Host"}
}

// expiryParameter finds the parameter by which S3, Google Cloud Storage,
// CloudFront, Azure, Akamai and their like limit a signed URL.
func expiryParameter(query []byte) []byte {
	var ifSigned []byte
	signed := false
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		name, value, _ := bytes.Cut(pair, []byte("="))
		switch strings.ToLower(string(name)) {
		case "x-amz-expires", "x-goog-expires", "x-oss-expires", "temp_url_expires", "expires", "expiry", "expiration", "expires_at":
			return name
		case "hdnts", "__token__":
			if bytes.Contains(value, []byte("exp")) {
				return name
			}
		case "se", "exp", "e", "policy":
			ifSigned = name
		case "sig", "signature", "hmac", "token", "st":
			signed = true
		}
	}
	if signed {
		return ifSigned
	}
	return nil
}

// A Content is what a file is by its first bytes: a media type, or "" for an empty file.
type Content string

// Sniff judges a file by its start. A few kilobytes are enough.
func Sniff(head []byte) Content {
	if len(head) == 0 {
		return ""
	}
	// mimetype takes an SVG behind a comment for HTML, and any markup with an inline icon for SVG.
	root := rootElement(head)
	switch root {
	case "svg":
		return "image/svg+xml"
	case "html":
		return "text/html"
	}
	name, _, _ := strings.Cut(mimetype.Detect(head).String(), ";")
	if name == "image/svg+xml" && root != "" {
		return "text/xml"
	}
	return Content(name)
}

func rootElement(head []byte) string {
	head, _, _ = check.BOM(head)
	if !bytes.HasPrefix(jsonx.TrimLeft(head), []byte("<")) {
		return ""
	}
	dec := xml.NewDecoder(bytes.NewReader(head))
	dec.Strict = false
	dec.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the name sought is ASCII
	for {
		token, err := dec.RawToken()
		if err != nil {
			return ""
		}
		switch token := token.(type) {
		case xml.StartElement:
			return strings.ToLower(token.Name.Local)
		case xml.Directive:
			if strings.HasPrefix(strings.ToLower(string(token)), "doctype html") { // a page may leave out <html>
				return "html"
			}
		}
	}
}

// Check returns the problem of this content in a field of type [File] or [Image], if it has one.
func (c Content) Check(t Type) (validate.Problem, bool) {
	switch {
	case c == "":
		return fileContent.Because(validate.Text{EN: "the file is empty", DE: "die Datei ist leer"}), true
	case c == "text/html":
		return fileContent.Because(validate.Text{EN: "an HTML page", DE: "eine HTML-Seite"}), true
	case t == Image && !strings.HasPrefix(string(c), "image/"):
		return fileContent.Because(validate.Text{EN: "{1}, not an image", DE: "{1}, kein Bild"}, string(c)), true
	}
	return validate.Problem{}, false
}
