package httpx

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// Mask stands where a credential was.
const Mask = "***"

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
// It is safe for concurrent use, and may learn a secret at any time.
type Redactor struct {
	mu      sync.Mutex // held while secrets are added
	current atomic.Pointer[secrets]
}

// MaskURL masks what is a credential by its place in a URL, for a caller that knows no secret values.
func MaskURL(raw string) string {
	var none *Redactor
	return none.URL(raw)
}

// URL masks the credentials in one URL, which need not be valid.
func (r *Redactor) URL(raw string) string {
	known := r.known()
	return known.search(known.byPosition(raw))
}

// Text masks the known values, and the credentials of any URL, in free text.
func (r *Redactor) Text(text string) string {
	known := r.known()
	if strings.Contains(text, "://") || strings.Contains(text, "?") {
		text = urlInText.ReplaceAllStringFunc(text, known.byPosition)
	}
	return known.search(text)
}

func (s *secrets) search(text string) string {
	for _, value := range s.searched {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

func (s *secrets) byPosition(raw string) string {
	if strings.HasPrefix(raw, "&") {
		return s.maskQuery(raw)
	}
	if strings.Contains(raw, "@") {
		raw = brokenUserinfo.ReplaceAllString(raw, "${1}"+Mask+"@")
	}
	path := beforeQuery(raw)
	query := raw[len(path):]
	if len(s.prefixes) > 0 {
		path = s.maskPath(path)
	}
	if m := userinfo.FindStringSubmatch(path); m != nil && m[1] != "" {
		shown := Mask // a user without a password is a token
		if user, password, _ := strings.Cut(m[2], ":"); password != "" {
			shown = user + ":" + Mask
		}
		path = m[1] + shown + "@" + path[len(m[0]):]
	}
	return path + s.maskQuery(query)
}

func (s *secrets) maskPath(path string) string {
	for _, prefix := range s.prefixes {
		if rest, ok := strings.CutPrefix(path, prefix[0]); ok {
			return prefix[1] + rest
		}
	}
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = cmp.Or(s.segments[part], part)
	}
	return strings.Join(parts, "/")
}

func (s *secrets) maskQuery(query string) string {
	return queryPair.ReplaceAllStringFunc(query, func(pair string) string {
		// A value may hold more pairs, behind a semicolon or in a URL of its own.
		for _, m := range queryName.FindAllStringSubmatchIndex(pair, -1) {
			if m[1] < len(pair) && s.hides(pair[m[2]:m[3]]) {
				return pair[:m[1]] + Mask
			}
		}
		return pair
	})
}

func (s *secrets) hides(name string) bool {
	return s.names[name] || secretName.MatchString(harmlessName.ReplaceAllString(name, ""))
}

func beforeQuery(raw string) string {
	if i := strings.IndexAny(raw, "?#"); i >= 0 {
		return raw[:i]
	}
	return raw
}
