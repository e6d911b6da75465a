// Package server is the HTTP side of the serve command.
package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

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

func (s *Server) liveness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	body := struct {
		Status string                       `json:"status"`
		Feeds  map[string]map[string]string `json:"feeds,omitempty"`
	}{"ok", map[string]map[string]string{}}
	answers := map[*store.Store]bool{}
	for name, feed := range s.Feeds {
		if !answers[feed.Store] {
			if err := feed.Store.View(ctx, name, func(*store.Feed) error { return nil }); err != nil {
				s.StoreDown(w, r, err)
				return
			}
		}
		answers[feed.Store] = true
		for connector, state := range feed.Connectors {
			if body.Feeds[name] == nil {
				body.Feeds[name] = map[string]string{}
			}
			body.Feeds[name][connector] = state()
		}
	}
	JSON(w, http.StatusOK, body)
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// logged names the route and not the URL, which may hold the token in any place.
func (s *Server) logged(w http.ResponseWriter, r *http.Request) {
	start, out := time.Now(), &statusWriter{w, http.StatusOK}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.Mux.ServeHTTP(out, r)
	level, name := slog.LevelInfo, r.PathValue("name")
	if r.URL.Path == "/healthz" {
		level = slog.LevelDebug
	}
	if s.Feeds[name] == nil {
		name = ""
	}
	s.Log.Log(r.Context(), level, "request", "route", r.Pattern, "feed", name, "status", out.status, "took", time.Since(start).Round(100*time.Microsecond))
}
