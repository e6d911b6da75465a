package normalize

import (
	"bytes"
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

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
	if !ok || slash <= 0 || len(text) >= longURL {
		return false
	}
	host, path := rest[:slash], rest[slash:]
	isPlainHost := urlClasses.in(host) == 0 && bytes.IndexByte(host, '.') > 0 && host[len(host)-1] != '.'
	return isPlainHost && urlClasses.in(path)&oddInPath == 0 && bytes.IndexByte(path, ':') < 0
}

// Common URL validators refuse a URL of this many bytes.
const longURL = 2000

var (
	secondURL   = regexp.MustCompile(`(?i)([\s,;|])\s*https?://`)
	severalURLs = validate.Text{EN: "several URLs in one value", DE: "mehrere URLs in einem Wert"}
	fixSeveral  = validate.Text{
		EN: "split the value, and send each URL in a field of its own",
		DE: "den Wert aufteilen und jede URL in einem eigenen Feld senden",
	}
	setSplit = validate.Text{EN: "add split: {1} to the field", DE: "dem Feld split: {1} hinzufügen"}

	hasUser    = validate.Text{EN: "it has a user name or a password", DE: "sie enthält einen Benutzernamen oder ein Passwort"}
	fixUser    = validate.Text{EN: "send a URL that needs no login", DE: "eine URL senden, die keine Anmeldung braucht"}
	hasOddHost = validate.Text{EN: "its host {1} is no ordinary domain name", DE: "ihr Host {1} ist kein gewöhnlicher Domainname"}
	isLong     = validate.Text{EN: "it has {1:} bytes", DE: "sie hat {1:} Bytes"}
	fixLong    = validate.Text{EN: "send a URL of under 2,000 bytes", DE: "eine URL mit weniger als 2000 Bytes senden"}
)

// checkUnusual reports a valid URL that common validators refuse.
func (n *Normalizer) checkUnusual(u *url.URL, length int) {
	host := u.Hostname()
	switch {
	case u.User != nil:
		n.report(fileURLUnusual.Because(hasUser).FixedBy(fixUser))
	case strings.Contains(host, ":"), !strings.Contains(host, "."), strings.HasSuffix(host, "."):
		n.report(fileURLUnusual.Because(hasOddHost, host))
	case length >= longURL:
		n.report(fileURLUnusual.Because(isLong, strconv.Itoa(length)).FixedBy(fixLong))
	}
}

func (n *Normalizer) checkURL(text string) bool {
	if found := secondURL.FindStringSubmatch(strings.TrimLeftFunc(text, isSpace)); found != nil {
		separator := cmp.Or(strings.TrimSpace(strings.TrimRight(found[0], "htpsHTPS:/")), found[1])
		n.report(fileURLInvalid.Because(severalURLs).FixedBy(fixSeveral).ForOperator(setSplit, strconv.Quote(separator)))
		return false
	}
	u, err := httpx.Parse(text)
	if err != nil {
		n.report(fileURLInvalid.Because(whyNoURL(text)))
		return false
	}
	n.checkUnusual(u, len(text))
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
