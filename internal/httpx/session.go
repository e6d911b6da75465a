// Package httpx makes all of the program's requests. It adds what net/http
// leaves to the caller: a timeout that covers the body, retries, an address
// policy, headers that stay on their origin, and errors free of credentials.
//
// A request passes these layers, from the outside in. Each has its own file.
//
//	retry        repeats all that follows, so a retry counts against the rate
//	redirect     follows redirects; the layers below see each hop
//	limits       bounds the requests at a time to one host
//	hangs        gives up on a host that only times out
//	credentials  adds the headers and the token of the target's origin
//	pace         waits for the rate limit, and for the end of a Retry-After
//	deadline     ends a request that takes too long
//	log          writes one line for each hop
//	encoding     unpacks the body
//	routes       applies the address policy, and sends directly or through a proxy
package httpx

import (
	"cmp"
	"crypto/x509"
	"log/slog"
	"sync"
	"time"
)

// Config sets up a Session.
type Config struct {
	Timeout time.Duration // for each request, body included
	// StreamTimeout, if set, is how long a streamed request may take. Timeout is then its longest silence.
	StreamTimeout time.Duration
	Retries       int
	Wait          time.Duration // for a source that is starting
	Limits        *Limits       // if set, they are shared with other sessions
	AllowPrivate  bool
	RootCAs       *x509.CertPool // nil means the system's
	Secrets       []string       // values to redact besides those of the credentials
	Log           *slog.Logger   // gets every request at debug level; may be nil
	// OnPause, if set, is told when a host's Retry-After makes requests wait.
	OnPause func(host string, wait time.Duration)
}

// A Session is what all requests of one feed share: the settings, the known
// secrets, the tokens and the limits of each host. It is safe for concurrent use.
type Session struct {
	config   Config
	redactor Redactor
	limits   *Limits
	pacer    pacer
	startup  startup

	mu     sync.Mutex
	tokens map[*OAuth2]*tokenSource

	clientsMu sync.Mutex
	clients   map[*Client]bool // those that are not closed
}

// NewSession makes no request.
func NewSession(config Config) *Session {
	s := &Session{config: config, limits: cmp.Or(config.Limits, &Limits{}), tokens: map[*OAuth2]*tokenSource{}, clients: map[*Client]bool{}}
	for _, secret := range config.Secrets {
		s.redactor.Secret(secret)
	}
	return s
}

// Redactor returns the redactor that knows the secrets of all the session's clients.
func (s *Session) Redactor() *Redactor { return &s.redactor }

// Conceal tells the redactor the secrets of credentials, before any client has them.
func (s *Session) Conceal(credentials ...Credential) {
	for _, credential := range credentials {
		s.redactor.Configured(credential.URL, credential.Masked)
		s.redactor.Header(credential.Header)
		if credential.OAuth2 != nil {
			credential.OAuth2.conceal(&s.redactor)
		}
	}
}

// Client returns a client that sends these credentials, and may reach their
// hosts even if they are private. It has connections of its own, so a provider's
// URL can never use one that was opened for a webhook. Close it to drop them.
func (s *Session) Client(credentials ...Credential) *Client {
	s.Conceal(credentials...)
	c := &Client{session: s}
	var trusted []string
	for _, credential := range credentials {
		target, err := Parse(credential.URL)
		if err != nil {
			continue // the name of a file
		}
		c.scopes = append(c.scopes, scope{url: target, header: credential.Header, name: credential.Field, tokens: s.tokenSource(credential.OAuth2)})
		trusted = append(trusted, hostname(target))
		if credential.Interval > 0 {
			s.limits.space(target, credential.Interval)
		}
	}
	c.routes = newRoutes(s.config, trusted)
	s.clientsMu.Lock()
	defer s.clientsMu.Unlock()
	s.clients[c] = true
	return c
}

// Close closes all of its clients.
func (s *Session) Close() {
	s.clientsMu.Lock()
	defer s.clientsMu.Unlock()
	for c := range s.clients {
		c.routes.close()
	}
	clear(s.clients)
}

// JobClient is [Session.Client] for work whose attempts a job counts and spaces.
// It sends each request once, and at once.
func (s *Session) JobClient(credentials ...Credential) *Client {
	c := s.Client(credentials...)
	c.forJob = true
	return c
}

func (s *Session) tokenSource(grant *OAuth2) *tokenSource {
	if grant == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens[grant] == nil {
		s.tokens[grant] = newTokenSource(s, grant)
	}
	return s.tokens[grant]
}
