package httpx

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a credential was.
const Mask = "***"

// Shorter values turn up in ordinary text by chance, so they are found by position only.
const minSearchable = 8

var (
	secretName = regexp.MustCompile(`(?i)token|key|secret|signature|passw|credential|(^|[^a-z])(sig|auth|authorization|pass|pwd|jwt|hmac)($|[^a-z])`)
	// Names that the pattern above would catch, and that a reader needs to see.
	harmlessName = regexp.MustCompile(`(?i)keyword`)
	// A whole URL, the query of a relative one, or what follows a raw space in a query.
	urlInText = regexp.MustCompile(`(?i)(\b[a-z][a-z0-9+.-]*://|[?&])[^\s"<>]+`)
	queryName = regexp.MustCompile(`[?&;#]([^?&;#=]*)=`)
	queryPair = regexp.MustCompile(`([?&;#])([^?&;#=]*)=([^&#]*)`)
	userinfo  = regexp.MustCompile(`^([^/?#]*//)?([^/?#]*)@`)
	// A password with a raw / ? or # ends the host early, and shows as a port that is no number.
	brokenUserinfo = regexp.MustCompile(`^([^/?#]*//[^/?#@:\[]*:)\d*[^\d/?#@][^/?#@]*[/?#][^@]*@`)
)

// A Redactor takes credentials out of what is shown or stored. A nil one knows
// no values, and still masks what is a credential by its place in a URL.
// Once set up it is safe for concurrent use.
type Redactor struct {
	values   []string          // longest first
	names    map[string]bool   // query parameters that hold a variable
	segments map[string]string // parts between slashes that hold one, and how to show them
	prefixes [][2]string       // the same for a whole URL up to its query
}

// Secret adds a value to search for, as it is and as a URL would spell it.
func (r *Redactor) Secret(value string) {
	if len(value) < minSearchable {
		return
	}
	r.values = append(r.values, value, url.QueryEscape(value), url.PathEscape(value))
	slices.SortFunc(r.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.values = slices.Compact(r.values)
}

// Header adds the values of configured headers, and the token behind a scheme such as Bearer.
func (r *Redactor) Header(header http.Header) {
	for name, values := range header {
		// These say what is asked for, not who asks, and messages must be able to name a media type.
		if name = http.CanonicalHeaderKey(name); strings.HasPrefix(name, "Accept") || name == "Content-Type" {
			continue
		}
		for _, value := range values {
			r.Secret(value)
			if _, token, ok := strings.Cut(value, " "); ok {
				r.Secret(token)
			}
		}
	}
}

// Configured adds the credentials in a URL. masked is the same URL with Mask
// for each part that came from a variable, or empty when none did.
func (r *Redactor) Configured(raw, masked string) {
	if r.names == nil {
		r.names, r.segments = map[string]bool{}, map[string]string{}
	}
	for _, pair := range queryPair.FindAllStringSubmatch(masked, -1) {
		r.names[pair[2]] = r.names[pair[2]] || strings.Contains(pair[3], Mask)
	}
	for _, pair := range queryPair.FindAllStringSubmatch(raw, -1) {
		if r.hides(pair[2]) {
			r.Secret(pair[3])
			if plain, err := url.QueryUnescape(pair[3]); err == nil {
				r.Secret(plain)
			}
		}
	}
	if u, err := url.Parse(raw); err == nil && u.User != nil {
		password, _ := u.User.Password()
		r.Secret(cmp.Or(password, u.User.Username()))
		r.Secret(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
	}
	if shown := beforeQuery(masked); strings.Contains(shown, Mask) {
		actual := beforeQuery(raw)
		r.prefixes = append(r.prefixes, [2]string{actual, shown}, [2]string{encode(actual), shown})
		if from, to := strings.Split(actual, "/"), strings.Split(shown, "/"); len(from) == len(to) {
			for i := range from {
				if from[i] != to[i] && from[i] != "" {
					r.segments[from[i]] = to[i]
				}
			}
		}
	}
}

// URL masks the credentials in one URL, which need not be valid.
func (r *Redactor) URL(raw string) string { return r.search(r.byPosition(raw)) }

// Text masks the known values, and the credentials of any URL, in free text.
func (r *Redactor) Text(text string) string {
	if strings.Contains(text, "://") || strings.Contains(text, "?") {
		text = urlInText.ReplaceAllStringFunc(text, r.byPosition)
	}
	return r.search(text)
}

func (r *Redactor) search(text string) string {
	if r != nil {
		for _, value := range r.values {
			text = strings.ReplaceAll(text, value, Mask)
		}
	}
	return text
}

func (r *Redactor) byPosition(raw string) string {
	if strings.HasPrefix(raw, "&") {
		return r.maskQuery(raw)
	}
	if strings.Contains(raw, "@") {
		raw = brokenUserinfo.ReplaceAllString(raw, "${1}"+Mask+"@")
	}
	path := beforeQuery(raw)
	query := raw[len(path):]
	if r != nil && len(r.prefixes) > 0 {
		path = r.maskPath(path)
	}
	if m := userinfo.FindStringSubmatch(path); m != nil && m[1] != "" {
		shown := Mask // a user without a password is a token
		if user, password, _ := strings.Cut(m[2], ":"); password != "" {
			shown = user + ":" + Mask
		}
		path = m[1] + shown + "@" + path[len(m[0]):]
	}
	return path + r.maskQuery(query)
}

func (r *Redactor) maskPath(path string) string {
	for _, prefix := range r.prefixes {
		if rest, ok := strings.CutPrefix(path, prefix[0]); ok {
			return prefix[1] + rest
		}
	}
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = cmp.Or(r.segments[part], part)
	}
	return strings.Join(parts, "/")
}

func (r *Redactor) maskQuery(query string) string {
	return queryPair.ReplaceAllStringFunc(query, func(pair string) string {
		// A value may hold more pairs, behind a semicolon or in a URL of its own.
		for _, m := range queryName.FindAllStringSubmatchIndex(pair, -1) {
			if m[1] < len(pair) && r.hides(pair[m[2]:m[3]]) {
				return pair[:m[1]] + Mask
			}
		}
		return pair
	})
}

func (r *Redactor) hides(name string) bool {
	return r != nil && r.names[name] || secretName.MatchString(harmlessName.ReplaceAllString(name, ""))
}

func beforeQuery(raw string) string {
	if i := strings.IndexAny(raw, "?#"); i >= 0 {
		return raw[:i]
	}
	return raw
}
