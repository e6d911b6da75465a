package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/internal/httpx"
)

// Flowlyze makes the feed a Custom Adapter.
type Flowlyze struct {
	APIKey string
	Async  bool
}

func (r *reader) flowlyze(n *node) *Flowlyze {
	if n == nil {
		return nil
	}
	r.keys(n, "api_key", "mode")
	return &Flowlyze{APIKey: strings.TrimSpace(r.need(n, "api_key", r.password)), Async: r.oneOf(n.get("mode"), "sync", "async") == "async"}
}

// A DataHub is the feed's place in an exchange.
type DataHub struct {
	Hub                            httpx.Credential
	Login, Password, System, Class string
	Attempts                       int
	RetryDelay, Poll               time.Duration
	DeliveryHeader                 string
	Paths                          struct{ Login, Refresh, Send, Receive, Ack string }
}

func (r *reader) dataHub(n *node) *DataHub {
	if n == nil {
		return nil
	}
	r.keys(n, "url", "login", "password", "system", "class", "attempts", "retry_delay", "poll", "paths", "delivery_header")
	hub := &DataHub{
		Hub: r.remote(n), Login: r.need(n, "login", r.text), Password: r.need(n, "password", r.password),
		System: r.need(n, "system", r.text), Class: r.need(n, "class", r.text),
		Attempts: r.number(n.get("attempts"), 5, 1, 20), RetryDelay: r.duration(n.get("retry_delay"), 30*time.Second),
		Poll: r.duration(n.get("poll"), 5*time.Second), DeliveryHeader: cmp.Or(r.text(n.get("delivery_header")), "X-Delivery-Id"),
	}
	paths := n.get("paths")
	r.keys(paths, "login", "refresh", "send", "receive", "ack")
	path := func(key, fallback string) string { return cmp.Or(r.text(paths.get(key)), fallback) }
	hub.Paths.Login, hub.Paths.Refresh = path("login", "/auth/login"), path("refresh", "/auth/refresh")
	hub.Paths.Send, hub.Paths.Receive = path("send", "/messages"), path("receive", "/messages")
	hub.Paths.Ack = strings.ReplaceAll(path("ack", "/messages/ack/{delivery}"), "{{delivery}}", "{delivery}")
	if !strings.Contains(hub.Paths.Ack, "{delivery}") {
		r.fail(paths.get("ack"), "it needs {delivery} where the delivery's id goes")
	}
	return hub
}
