package testenv

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// PNG is enough of an image to be told by its bytes.
const PNG = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00"

// A Server answers by path, and keeps the requests. Its routes may change at any time.
type Server struct {
	URL string

	mu       sync.Mutex
	routes   map[string]http.HandlerFunc
	requests []Request
}

// A Request is one that a [Server] got.
type Request struct {
	Method, Path, Query, Body string
	Header                    http.Header
}

// NewServer starts a server that ends with the test.
func NewServer(t testing.TB) *Server {
	s := &Server{routes: map[string]http.HandlerFunc{}}
	server := httptest.NewServer(http.HandlerFunc(s.answer))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s.URL = server.URL
	return s
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client died
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path, r.URL.RawQuery, string(body), r.Header})
	route := s.routes[r.URL.Path]
	if route == nil {
		route = s.routes["*"]
	}
	s.mu.Unlock()
	if route == nil {
		route = http.NotFound
	}
	route(w, r)
}

// Handle sets the route of a path, or with "*" of all others.
func (s *Server) Handle(path string, route http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = route
}

// Pages serves the bodies at /p1, /p2 and so on, each linking to the next, and returns the first one's URL.
func (s *Server) Pages(bodies ...string) string {
	for i, body := range bodies {
		var header []string
		if i+1 < len(bodies) {
			header = append(header, s.Next(fmt.Sprint("/p", i+2)))
		}
		s.Handle(fmt.Sprint("/p", i+1), Reply(http.StatusOK, body, header...))
	}
	return s.URL + "/p1"
}

// Next returns the header line that links to a path.
func (s *Server) Next(path string) string { return "Link: <" + s.URL + path + `>; rel="next"` }

// Hits returns the requests for a path so far, or with "*" all.
func (s *Server) Hits(path string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return path != "*" && r.Path != path })
}

// Reply is a fixed answer. It is JSON unless a header line says otherwise.
func Reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, line := range header {
			name, value, _ := strings.Cut(line, ":")
			w.Header().Add(name, strings.TrimSpace(value))
		}
		if _, set := w.Header()["Content-Type"]; !set {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// OK is a [Reply] with status 200.
func OK(body string, header ...string) http.HandlerFunc { return Reply(http.StatusOK, body, header...) }

// HangUp closes the connection without an answer.
func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// InTurn uses each route once, and then repeats the last.
func InTurn(routes ...http.HandlerFunc) http.HandlerFunc {
	var served atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { routes[min(int(served.Add(1)), len(routes))-1](w, r) }
}

// Rows returns a page. Each word is a row: an id, or id=title.
func Rows(words string) string {
	var rows []string
	for word := range strings.FieldsSeq(words) {
		id, title, _ := strings.Cut(word, "=")
		rows = append(rows, fmt.Sprintf(`{"id":%q,"title":%q}`, id, cmp.Or(title, "Title "+id)))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

// Many returns a page of rows with the ids from..to-1, and one title.
func Many(from, to int, title string) string {
	var words strings.Builder
	for id := from; id < to; id++ {
		fmt.Fprintf(&words, "r%d=%s ", id, title)
	}
	return Rows(words.String())
}
