package importer

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// A Lookup is a GET for each source row, whose JSON reply is put into the row under its name.
type Lookup struct {
	Name string
	// In URL, {{PATH}} stands for a value of the row, which may come from an earlier lookup.
	// If such a value is blank, there is no request and the reply is null.
	URL string
}

// Scope is the Field of a [Credential] that is for this lookup alone.
func (l Lookup) Scope() string { return "lookups." + l.Name }

var urlSlot = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)

// enrichStage makes the lookups. It asks for each URL once in a run. It is safe for concurrent use.
type enrichStage struct {
	lookups  []Lookup
	client   *httpx.Client
	redactor *httpx.Redactor

	mu      sync.Mutex
	replies map[[2]string]*reply // by name and URL
	running sync.WaitGroup
}

// A reply may be read once done is closed.
type reply struct {
	done    chan struct{}
	member  []byte // "name":value
	failure *validate.Problem
}

// enrich adds the replies to the rows, or sets their failure.
func (s *enrichStage) enrich(ctx context.Context, rows []sourceRow) {
	for _, lookup := range s.lookups {
		replies := make([]*reply, len(rows))
		for i := range rows {
			if rows[i].note.failure == nil {
				replies[i] = s.start(ctx, lookup, rows[i].enriched())
			}
		}
		for i, reply := range replies {
			if reply != nil {
				<-reply.done
				rows[i].note.failure = reply.failure
				rows[i].added = append(rows[i].added, reply.member)
			}
		}
	}
}

func (s *enrichStage) start(ctx context.Context, lookup Lookup, row []byte) *reply {
	url, failure := fillURL(lookup.URL, row)
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{lookup.Name, url}
	if known := s.replies[key]; known != nil && failure == nil {
		return known
	}
	r := &reply{done: make(chan struct{}), failure: failure}
	if failure == nil {
		s.replies[key] = r
	}
	s.running.Go(func() {
		defer close(r.done)
		value := []byte(jsonx.Null)
		if url != "" {
			value, r.failure = s.request(ctx, lookup, url)
		}
		r.member = slices.Concat(jsonx.Quote(lookup.Name), []byte(":"), value)
	})
	return r
}

var (
	isNoSingleValue = validate.Text{EN: `"{1}" is no single value`, DE: `"{1}" ist kein einzelner Wert`}
	fixSingleValue  = validate.Text{EN: `send "{1}" as a string or a number`, DE: `"{1}" als String oder Zahl senden`}
	requestGave     = validate.Text{EN: "{2}: {1}", DE: "{2}: {1}"}
	replyIsNoJSON   = validate.Text{EN: "the reply is not JSON", DE: "die Antwort ist kein JSON"}
	replyIsTooDeep  = validate.Text{EN: "the reply is nested too deeply", DE: "die Antwort ist zu tief verschachtelt"}
)

// fillURL returns nothing if a value that the URL needs is blank.
func fillURL(template string, row []byte) (url string, failure *validate.Problem) {
	isBlank := false
	url = urlSlot.ReplaceAllStringFunc(template, func(slot string) string {
		path := strings.TrimSpace(strings.Trim(slot, "{}"))
		value := jsonx.At(row, path)
		if text := jsonx.At(value, "#text"); text != nil { // an XML element with attributes
			value = text
		}
		switch {
		case value == nil || value[0] == 'n' || value[0] == 'f' || normalize.Blank([]byte(jsonx.String(value))):
			isBlank = true
		case jsonx.IsContainer(value):
			failure = new(lookupFailed.Because(isNoSingleValue, path).FixedBy(fixSingleValue, path))
		}
		return httpx.Escape(jsonx.String(value))
	})
	if isBlank || failure != nil {
		return "", failure
	}
	return url, nil
}

func (s *enrichStage) request(ctx context.Context, lookup Lookup, url string) (value []byte, failure *validate.Problem) {
	failed := func(why validate.Text) ([]byte, *validate.Problem) {
		why = why.Edit(s.redactor.Text)
		return []byte(jsonx.Null), new(validate.Problem{Rule: lookupFailed, Detail: around(requestGave, why, s.redactor.URL(url))})
	}
	target, err := httpx.Parse(url)
	var got httpx.Reply
	if err == nil {
		header := http.Header{"Accept": {"application/json"}}
		got, err = s.client.Call(ctx, httpx.Request{URL: target, Header: header, Queued: true, GivesUp: true, Scope: lookup.Scope()})
	}
	body, _, _ := check.BOM(got.Body)
	switch {
	case err != nil:
		p, _ := check.Request(requestFailed, err) // any other error is the context's, which ends the run
		return failed(p.Detail)
	case got.Status == http.StatusNoContent:
		return []byte(jsonx.Null), nil
	case !jsonx.Valid(body):
		return failed(replyIsNoJSON)
	case jsonx.TooDeep(body, 2):
		return failed(replyIsTooDeep)
	}
	return bytes.TrimSpace(body), nil
}
