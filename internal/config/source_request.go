package config

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/httpx"
)

// A Request is how a source is asked. The zero value is the contract's GET.
type Request struct {
	Method   string          // empty means GET
	Body     json.RawMessage // may be nil
	Interval time.Duration   // the least time between two requests
	Parallel int             // how many pages at a time
}

func (r *reader) request(source *node) Request {
	request := Request{Interval: r.rate(source.get("rate")), Parallel: r.number(source.get("parallel"), 1, 1, importer.MaxParallel)}
	if r.isPost(source) {
		request.Method = http.MethodPost
	}
	body := source.get("body")
	switch {
	case body.empty():
	case request.Method == "" && source.knows("method"):
		r.fail(body, "a request has a body only with method: POST")
	case body.kind == scalarNode:
		r.fail(body, "expected keys or a list, which are sent as JSON; JSON itself may stand here without quotes around it")
	default:
		request.Body = r.json(body, r.secret)
	}
	return request
}

func (r *reader) isPost(source *node) bool {
	n := source.get("method")
	method := strings.ToUpper(r.text(n))
	if method != "" && method != http.MethodGet && method != http.MethodPost {
		r.fail(n, fmt.Sprintf("expected GET or POST, not %q", r.text(n)))
	}
	return method == http.MethodPost
}

var rateForm = regexp.MustCompile(`^(\d{1,6}) ?/ ?(\d{0,4})([smh])$`)

// rate returns the time between two requests, or 0 for no limit.
func (r *reader) rate(n *node) time.Duration {
	if n.empty() {
		return 0
	}
	if parts := rateForm.FindStringSubmatch(r.text(n)); parts != nil {
		requests, _ := strconv.Atoi(parts[1])
		if parts[2] == "" {
			parts[2] = "1"
		}
		period, _ := time.ParseDuration(parts[2] + parts[3])
		if requests > 0 && period > 0 {
			return period / time.Duration(requests)
		}
	}
	r.fail(n, fmt.Sprintf("expected a rate such as 5/s, 20/10s or 100/m, not %q", r.text(n)))
	return 0
}

func (r *reader) auth(source *node) *httpx.OAuth2 {
	auth := source.get("auth")
	if auth.empty() {
		return nil
	}
	r.keys(auth, "oauth2")
	n := auth.get("oauth2")
	if n.empty() {
		r.lack(auth, "oauth2", "it needs oauth2; a fixed key or token goes into source.headers")
		return nil
	}
	r.keys(n, "token_url", "client_id", "client_secret", "scopes", "params")
	grant := &httpx.OAuth2{
		TokenURL:     strings.TrimSpace(r.need(n, "token_url", r.secret)),
		ClientID:     strings.TrimSpace(r.need(n, "client_id", r.text)),
		ClientSecret: strings.TrimSpace(r.need(n, "client_secret", r.password)),
		Scopes:       r.optionalList(n.get("scopes")),
		Params:       url.Values{},
	}
	if _, err := httpx.Parse(grant.TokenURL); err != nil && grant.TokenURL != "" {
		r.fail(n.get("token_url"), "expected a URL that starts with https:// or http://")
	}
	for _, param := range r.members(n.get("params")) {
		grant.Params.Set(param.key, r.secret(param))
	}
	for _, header := range r.members(source.get("headers")) {
		if strings.EqualFold(header.key, "Authorization") {
			r.refuse(header, "source.auth sets this header; remove one of the two")
		}
	}
	return grant
}
