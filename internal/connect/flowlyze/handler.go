// Package flowlyze makes a feed a Custom Adapter of the Flowlyze integration platform.
//
// Every batch is stored before it is answered, and batches are applied in the
// order that they came. A synchronous call only waits for its own.
package flowlyze

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/server"
)

const (
	maxBody     = 32 << 20
	maxMessages = 100_000
)

// Flowlyze gives up after 30 seconds.
const syncLimit = 25 * time.Second

// A Directory is the adapters of one server.
type Directory struct {
	server   *server.Server
	adapters map[string]*Adapter
}

// NewDirectory adds the manifest and the handlers' route to a server.
func NewDirectory(s *server.Server) *Directory {
	d := &Directory{s, map[string]*Adapter{}}
	s.Mux.HandleFunc("GET /.well-known/system-integrator.json", d.manifest)
	s.Mux.HandleFunc("POST /system-integrator/{name}", d.handle)
	return d
}

func (d *Directory) manifest(w http.ResponseWriter, r *http.Request) {
	handlers := map[string]string{}
	for name := range d.adapters {
		handlers[name] = d.server.BaseURL(r) + "/system-integrator/" + url.PathEscape(name)
	}
	server.JSON(w, http.StatusOK, struct {
		Version  int               `json:"version"`
		Handlers map[string]string `json:"handlers"`
	}{1, handlers})
}

// Neither meta is read: they may hold credentials.
type payload struct {
	RequestID string      `json:"requestId"`
	Messages  messageList `json:"messages"`
}

var errTooMany = errors.New("a batch may have 100,000 messages at most")

type messageList []message

// UnmarshalJSONFrom stops at the limit: a body can hold ten million empty ones.
func (l *messageList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return jsonv2.UnmarshalDecode(dec, (*[]message)(l))
	}
	*l = messageList{}
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != ']' {
		if len(*l) == maxMessages {
			return errTooMany
		}
		*l = append(*l, message{})
		err = jsonv2.UnmarshalDecode(dec, &(*l)[len(*l)-1])
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

type message struct {
	ID   string         `json:"msgId"`
	Msg  jsontext.Value `json:"msg"`
	Skip bool           `json:"skip,omitzero"`
}

type request struct {
	Action  string   `json:"action"`
	Payload *payload `json:"payload"`
	payload          // Flowlyze's own template also takes them without the wrapper
}

// A message with broken text fails by itself later, and not with its whole batch here.
var lenient = jsonv2.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.PreserveRawStrings(true),
	jsonv2.MatchCaseInsensitiveNames(true),
)

func decode[T any](data []byte, into *T) error { return jsonv2.Unmarshal(data, into, lenient) }

// parse returns why a body is malformed without quoting any of it.
func parse(body []byte) (action string, p *payload, why string) {
	var r request
	body, _, _ = check.BOM(body)
	err := decode(body, &r)
	action, p = cmp.Or(r.Action, "execute"), cmp.Or(r.Payload, &r.payload)
	if errors.Is(err, errTooMany) {
		return "", nil, errTooMany.Error()
	}
	if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return "", nil, cmp.Or(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "the body") + " has the wrong type"
	}
	switch {
	case err != nil:
		why = "the body is not valid JSON"
	case action != "execute" && action != "progress":
		why = `action must be "execute" or "progress"`
	case p.RequestID == "":
		why = "payload.requestId is missing"
	case action == "execute" && p.Messages == nil:
		why = "payload.messages is missing"
	case action == "execute" && slices.ContainsFunc(p.Messages, func(m message) bool { return m.ID == "" }):
		why = "a message has no msgId"
	}
	return action, p, why
}

func (d *Directory) handle(w http.ResponseWriter, r *http.Request) {
	deadline, a := time.Now().Add(syncLimit), d.adapters[r.PathValue("name")]
	if a == nil {
		server.Refuse(w, http.StatusNotFound, "there is no such handler")
		return
	} else if !server.SameSecret(r.Header.Get("X-Api-Key"), a.config.APIKey) {
		server.Refuse(w, http.StatusUnauthorized, "send the key in x-api-key")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if large := (*http.MaxBytesError)(nil); errors.As(err, &large) {
		server.Refuse(w, http.StatusRequestEntityTooLarge, "a batch may have 32 MiB at most")
		return
	}
	action, p, why := parse(body)
	if why == errTooMany.Error() {
		server.Refuse(w, http.StatusRequestEntityTooLarge, why)
		return
	} else if why != "" {
		server.Refuse(w, http.StatusBadRequest, why)
		return
	}

	answer := &reply{requestID: p.RequestID, isAsync: true}
	defer answer.all.Close()
	if action == "progress" {
		err = a.progress(r.Context(), answer)
	} else {
		err = d.execute(r.Context(), a, p, deadline, answer)
	}
	switch {
	case errors.Is(err, errUnknownRequest):
		server.Refuse(w, http.StatusNotFound, errUnknownRequest.Error())
	case err != nil:
		d.server.StoreDown(w, r, err)
	default:
		answer.send(w)
	}
}

func (d *Directory) execute(ctx context.Context, a *Adapter, p *payload, deadline time.Time, answer *reply) error {
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	parts, err := a.accept(waiting, p, answer)
	p.Messages = nil // their memory is needed to apply them
	if err != nil || a.config.Async {
		return err
	}
	// The batch is safe now. Whatever ends the wait, Flowlyze can ask for its progress.
	for start := time.Now(); ; {
		select {
		case <-waiting.Done():
			return nil
		case <-d.server.Stopping():
			return nil
		case <-time.After(min(5*time.Millisecond+time.Since(start)/50, 200*time.Millisecond)):
		}
		if a.batches.isFinished(waiting, parts[len(parts)-1]) {
			answer.isAsync, answer.results = false, answer.results[:0]
			return answer.addParts(ctx, a.batches, parts)
		}
	}
}
