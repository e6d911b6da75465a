package httpx

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	// Shorter values turn up in ordinary text by chance, so they are found by position only.
	minSearchable = 8
	// A server runs for months, and gets a new token or signed URL every hour.
	maxShortLived = 64
)

// secrets is what a redactor knows at one time. It is never changed once it is in use.
type secrets struct {
	lasting, shortLived []string
	searched            []string          // all spellings of both, longest first
	names               map[string]bool   // query parameters that hold a variable
	segments            map[string]string // parts between slashes that hold one, and how to show them
	prefixes            [][2]string       // the same for a whole URL up to its query
}

var noSecrets = &secrets{}

func (r *Redactor) known() *secrets {
	if r == nil {
		return noSecrets
	}
	return cmp.Or(r.current.Load(), noSecrets)
}

// learn changes a copy of the secrets, and puts it in their place.
func (r *Redactor) learn(change func(*secrets)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.known()
	next := &secrets{
		lasting: slices.Clone(old.lasting), shortLived: slices.Clone(old.shortLived), prefixes: slices.Clone(old.prefixes),
		names: map[string]bool{}, segments: map[string]string{},
	}
	maps.Copy(next.names, old.names)
	maps.Copy(next.segments, old.segments)
	change(next)
	for _, value := range slices.Concat(next.lasting, next.shortLived) {
		next.searched = append(next.searched, value, url.QueryEscape(value), url.PathEscape(value), Escape(value))
	}
	slices.SortFunc(next.searched, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	next.searched = slices.Compact(next.searched)
	r.current.Store(next)
}

func (s *secrets) add(value string) {
	if len(value) >= minSearchable && !slices.Contains(s.lasting, value) {
		s.lasting = append(s.lasting, value)
	}
	// A server that quotes a query's value has decoded it.
	if decoded, err := url.PathUnescape(value); err == nil && decoded != value {
		s.add(decoded)
	}
}

// Values returns what the redactor searches free text for.
func (r *Redactor) Values() []string { return r.known().lasting }

// Hides reports whether a query parameter of that name holds a credential.
func (r *Redactor) Hides(parameter string) bool { return r.known().hides(parameter) }

// Secret adds a value to search for, as it is and as a URL would spell it.
func (r *Redactor) Secret(value string) { r.learn(func(s *secrets) { s.add(value) }) }

// ShortLived is [Redactor.Secret] for a value that expires, such as a token. The oldest of many is forgotten.
func (r *Redactor) ShortLived(value string) {
	if len(value) < minSearchable {
		return
	}
	r.learn(func(s *secrets) {
		s.shortLived = append(s.shortLived, value)
		s.shortLived = s.shortLived[max(len(s.shortLived)-maxShortLived, 0):]
	})
}

// Header adds the values of configured headers, and the token behind a scheme such as Bearer.
func (r *Redactor) Header(header http.Header) {
	r.learn(func(s *secrets) {
		for name, values := range header {
			if describesContent(name) { // messages must be able to name a media type
				continue
			}
			for _, value := range values {
				_, token, _ := strings.Cut(value, " ")
				s.add(value)
				s.add(token)
			}
		}
	})
}

// Configured adds the credentials in a URL. masked is the same URL with Mask
// for each part that came from a variable, or empty when none did.
func (r *Redactor) Configured(raw, masked string) {
	r.learn(func(s *secrets) {
		s.addQuery(raw, masked)
		s.addUserinfo(raw)
		s.addPath(beforeQuery(raw), beforeQuery(masked))
	})
}

func (s *secrets) addQuery(raw, masked string) {
	for _, pair := range queryPair.FindAllStringSubmatch(masked, -1) {
		if name, value := pair[2], pair[3]; strings.Contains(value, Mask) {
			s.names[name] = true
		}
	}
	for _, pair := range queryPair.FindAllStringSubmatch(raw, -1) {
		if name, value := pair[2], pair[3]; s.hides(name) {
			plain, _ := url.QueryUnescape(value)
			s.add(value)
			s.add(plain)
		}
	}
}

func (s *secrets) addUserinfo(raw string) {
	u, err := url.Parse(raw)
	if err != nil || u.User == nil {
		return
	}
	password, _ := u.User.Password()
	s.add(cmp.Or(password, u.User.Username()))
	s.add(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
}

func (s *secrets) addPath(actual, shown string) {
	if !strings.Contains(shown, Mask) || slices.Contains(s.prefixes, [2]string{actual, shown}) {
		return
	}
	s.prefixes = append(s.prefixes, [2]string{actual, shown}, [2]string{encode(actual), shown})
	from, to := strings.Split(actual, "/"), strings.Split(shown, "/")
	if len(from) != len(to) {
		return
	}
	for i := range from {
		if from[i] != to[i] && from[i] != "" {
			s.segments[from[i]] = to[i]
		}
	}
}
