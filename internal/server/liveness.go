package server

import (
	"context"
	"net/http"
	"time"

	"github.com/flyo-import/flyo-import/internal/store"
)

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
