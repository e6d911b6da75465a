package httpx

import (
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Parse reads an absolute HTTP(S) URL. It fails with InvalidURL.
func Parse(raw string) (*url.URL, error) { return Resolve(nil, raw) }

// Resolve reads ref, relative to base unless that is nil. The URL is requested
// as it was given, but for the bytes that cannot stand in a request line.
func Resolve(base *url.URL, ref string) (*url.URL, error) {
	withoutFragment, _, _ := strings.Cut(ref, "#")
	u, err := url.Parse(encode(withoutFragment))
	if err == nil && base != nil && !u.IsAbs() {
		u = base.ResolveReference(u)
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !validPort(u.Port()) {
		return nil, &Error{Cause: InvalidURL, Subject: ref}
	}
	return u, nil
}

// encode escapes what net/url would pass on raw in a query, and what would
// make it escape a path anew, losing the difference between / and %2F.
func encode(ref string) string {
	const hex = "0123456789ABCDEF"
	out, inQuery := make([]byte, 0, 256), false
	for _, c := range []byte(ref) {
		inQuery = inQuery || c == '?'
		if c == ' ' || c >= 0x80 || !inQuery && unsafeInPath[c] {
			out = append(out, '%', hex[c>>4], hex[c&15])
		} else {
			out = append(out, c)
		}
	}
	if len(out) == len(ref) {
		return ref
	}
	return string(out)
}

var unsafeInPath = [0x80]bool{'"': true, '<': true, '>': true, '\\': true, '^': true, '`': true, '{': true, '|': true, '}': true}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil
}

// SameOrigin reports whether two URLs share scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return origin(a) == origin(b) }

// Identity is equal for two URLs that make the same request.
func Identity(u *url.URL) string { return origin(u) + u.RequestURI() }

func origin(u *url.URL) string {
	port := u.Port()
	switch {
	case port != "":
	case u.Scheme == "https":
		port = "443"
	default:
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(hostname(u), port)
}

// hostname returns the host as it is dialled: in lower case, and in Punycode.
func hostname(u *url.URL) string {
	host := u.Hostname()
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if ascii, err := idna.Lookup.ToASCII(host); err == nil {
			return ascii
		}
	}
	return strings.ToLower(host)
}

// Escape percent-encodes a value for any place in a URL.
func Escape(value string) string {
	if value == "." || value == ".." { // a server would take these for steps in the path
		return strings.Repeat("%2E", len(value))
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}
