// Package server is the HTTP side of the serve command.
package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/flyo-import/flyo-import/internal/health"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A Server serves some feeds. Connectors add their routes to Mux.
type Server struct {
	Mux        http.ServeMux
	Feeds      map[string]*Feed // by name
	Token      string           // opens every feed, if set
	AdminToken string           // opens the status, if set
	PublicURL  string           // how clients reach us; if empty, by the Host that they send
	Log        *slog.Logger
	// Refused is set while the configs on disk have an error, and are therefore not the ones in use.
	Refused atomic.Pointer[string]

	stopping <-chan struct{}
	reading  *semaphore.Weighted // pages
}

// A Feed is one that is served.
type Feed struct {
	Store  *store.Store
	Tokens []string // each opens this feed
	Health *health.Feed
	Config string // its path
	Files  Files  // may be nil
	// Connectors has a line for each one with a state. It is public, so it names no detail.
	Connectors map[string]func() string
}

// Handler must be called once, when all feeds and routes are there. stopping is closed when the process is to end.
func (s *Server) Handler(stopping <-chan struct{}) http.Handler {
	s.stopping = stopping
	s.reading = semaphore.NewWeighted(pagesAtOnce)
	s.Mux.HandleFunc("GET /healthz", s.liveness)
	s.Mux.HandleFunc("GET /feeds/{name}", s.feed)
	s.Mux.HandleFunc("GET /feeds/{name}/files/{file}", s.file)
	s.addStatusRoutes()
	return http.HandlerFunc(s.logged)
}

// Stopping is closed when a request should no longer wait for anything.
func (s *Server) Stopping() <-chan struct{} { return s.stopping }

// BaseURL is where the client of a request reaches us, without a final slash.
func (s *Server) BaseURL(r *http.Request) string {
	if s.PublicURL != "" {
		return strings.TrimSuffix(s.PublicURL, "/")
	}
	return "http://" + r.Host
}

// SameSecret compares in a time that tells nothing about either, not even its length.
func SameSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// JSON writes a whole answer.
func JSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only when the client has gone
}

// Refuse answers with an error.
func Refuse(w http.ResponseWriter, status int, why string) {
	JSON(w, status, map[string]string{"error": why})
}

// StoreDown answers 503, and keeps the cause to the log.
func (s *Server) StoreDown(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		s.Log.Error("the store failed", "path", r.URL.Path, "error", err)
	}
	Refuse(w, http.StatusServiceUnavailable, "the store does not answer")
}
