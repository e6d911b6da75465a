package server

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/internal/health"
)

// A store that takes longer than this counts as failed.
const statusTimeout = 10 * time.Second

func (s *Server) addStatusRoutes() {
	s.Mux.HandleFunc("GET /status", s.forAdmin(s.status, refuseProgram))
	s.Mux.HandleFunc("GET /metrics", s.forAdmin(s.metrics, refuseProgram))
	for pattern, page := range map[string]http.HandlerFunc{"/{$}": s.statusPage, "/feeds/{name}/report": s.reportPage} {
		s.Mux.HandleFunc("GET "+pattern, s.forAdmin(page, s.askToLogIn))
		s.Mux.HandleFunc("POST "+pattern, s.forAdmin(s.logIn, s.logIn))
	}
}

// check returns the status of each feed by its name, with up to that many of its runs.
func (s *Server) check(ctx context.Context, runs int) []health.Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var feeds []*health.Feed
	for _, name := range slices.Sorted(maps.Keys(s.Feeds)) {
		feeds = append(feeds, s.Feeds[name].Health)
	}
	statuses := health.Check(ctx, feeds, runs)
	if refusal := s.Refused.Load(); refusal != nil {
		s.addRefusal(statuses, *refusal)
	}
	return statuses
}

// addRefusal tells of it in the feeds whose configs it names, or else in all. They go on as they were, so their state stays.
func (s *Server) addRefusal(statuses []health.Status, refusal string) {
	isNamed := func(status health.Status) bool { return strings.Contains(refusal, s.Feeds[status.Feed].Config) }
	namesAny := slices.ContainsFunc(statuses, isNamed)
	for i, status := range statuses {
		if namesAny && !isNamed(status) {
			continue
		}
		cause := "the changed config is not in use: " + refusal
		if status.Error != nil {
			cause = *status.Error + "; " + cause
		}
		statuses[i].Error = &cause
	}
}

func (s *Server) status(w http.ResponseWriter, r *http.Request) {
	statuses, code := s.check(r.Context(), 1), http.StatusOK
	if slices.ContainsFunc(statuses, func(status health.Status) bool { return status.State.IsDown() }) {
		code = http.StatusServiceUnavailable
	}
	JSON(w, code, statuses)
}
