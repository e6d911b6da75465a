package server

import (
	"log/slog"
	"net/http"
	"time"
)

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
	took := time.Since(start).Round(100 * time.Microsecond)
	s.Log.Log(r.Context(), level, "request", "route", r.Pattern, "feed", name, "status", out.status, "took", took)
}
