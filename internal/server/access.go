package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"path"
	"slices"
	"strings"
)

// This file says who may read a feed, and who the status.

// hasToken reports whether a request has one of these tokens, in its query or as a bearer token.
func hasToken(r *http.Request, tokens ...string) bool { return tokenOf(r, tokens) != "" }

// tokenOf returns the first of these tokens that a request has, or nothing.
func tokenOf(r *http.Request, tokens []string) string {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	for _, token := range tokens {
		if token != "" && (SameSecret(r.URL.Query().Get("token"), token) || SameSecret(bearer, token)) {
			return token
		}
	}
	return ""
}

// openingToken returns the token by which a request may read a feed, or nothing for an open feed.
func (s *Server) openingToken(r *http.Request, name string) string {
	return tokenOf(r, append(slices.Clone(s.Feeds[name].Tokens), s.Token))
}

// admit answers a request that may not read the feed.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, name string) bool {
	switch {
	case !s.mayRead(r, name):
		w.Header().Set("WWW-Authenticate", "Bearer")
		Refuse(w, http.StatusUnauthorized, "send the token as ?token= or as a bearer token")
	case s.Feeds[name] == nil:
		Refuse(w, http.StatusNotFound, "there is no such feed")
	default:
		return true
	}
	return false
}

func (s *Server) hasFeedTokens() bool {
	for _, feed := range s.Feeds {
		if len(feed.Tokens) > 0 {
			return true
		}
	}
	return s.Token != ""
}

// mayRead treats a name that no feed has like a guarded feed, so that one customer cannot guess the others.
func (s *Server) mayRead(r *http.Request, name string) bool {
	feed := s.Feeds[name]
	if feed == nil {
		return !s.hasFeedTokens() || hasToken(r, s.Token)
	}
	isOpen := s.Token == "" && len(feed.Tokens) == 0
	return isOpen || hasToken(r, s.Token) || hasToken(r, feed.Tokens...)
}

const (
	loginCookie = "flyo_admin"
	askForToken = "send the admin token as a bearer token or as ?token="
)

// forAdmin guards a route of the status. refuse answers a request that lacks the token.
func (s *Server) forAdmin(route, refuse http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "same-origin")
		isPrivate := !s.hasFeedTokens() && s.PublicURL == ""
		switch {
		case s.AdminToken == "" && !isPrivate:
			Refuse(w, http.StatusNotFound, "start serve with --admin-token to get the status")
		case s.AdminToken == "" || hasToken(r, s.AdminToken) || s.isLoggedIn(r):
			route(w, r)
		default:
			refuse(w, r)
		}
	}
}

func refuseProgram(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("WWW-Authenticate", "Bearer")

	Refuse(w, http.StatusUnauthorized, askForToken)
}

// proof is what a browser keeps in place of the token. A new token ends every login.
func (s *Server) proof() string {
	mac := hmac.New(sha256.New, []byte(s.AdminToken))
	mac.Write([]byte(loginCookie))
	return base64URL.EncodeToString(mac.Sum(nil))
}

func (s *Server) isLoggedIn(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(loginCookie), func(c *http.Cookie) bool { return SameSecret(c.Value, s.proof()) })
}

// logIn takes the form of a page that has asked for the token, and leads back to that page.
func (s *Server) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
	if !SameSecret(strings.TrimSpace(r.PostFormValue("token")), s.AdminToken) {
		s.askToLogIn(w, r)
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: loginCookie, Value: s.proof(), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://") || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	_, page := path.Split(r.URL.Path)
	w.Header().Set("Location", "./"+page) // relative, since a proxy may have put a path before ours
	w.WriteHeader(http.StatusSeeOther)
}
