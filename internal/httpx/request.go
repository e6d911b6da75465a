package httpx

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
)

// A Request is what to ask for.
type Request struct {
	Method string // empty means GET
	URL    *url.URL
	Header http.Header       // follows the redirects of a GET, so there it must hold no credential
	Body   *io.SectionReader // may be nil; each try reads it from its start
	Scope  string            // also send the credentials that have this Field
	Bearer string            // a token for URL's origin only

	Once     bool // it has an effect, so it is repeated only if it cannot have arrived
	Follow   bool // though it is no GET, follow a 307 or 308 within the origin
	Raw      bool // any status is an answer, a redirect too
	Queued   bool // wait for one of the host's few slots; the wait is not timed
	IsPage   bool // the same, with slots of their own
	IsGuess  bool // it is tried once, and not at all while its host has asked for a pause
	GivesUp  bool // fail at once if the client has had many time-outs in a row from the host
	IsFile   bool // the body of a refusal is not read
	Streamed bool // the body may be long; see [Config.StreamTimeout]
}

// JSON returns a request with a JSON body, or with none if that is nil.
func JSON(method string, target *url.URL, body []byte) Request {
	request := Request{Method: method, URL: target, Header: http.Header{"Accept": {"application/json"}}}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Body = section(body)
	}
	return request
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (r Request) method() string { return cmp.Or(r.Method, http.MethodGet) }

// build returns the request for one hop, without the configured credentials.
func (r Request) build(target *url.URL) *http.Request {
	out := &http.Request{Method: r.method(), URL: target, Header: http.Header{"User-Agent": {"flyo-import"}}}
	if r.Body != nil && r.Body.Size() > 0 {
		open := func() io.ReadCloser { return io.NopCloser(io.NewSectionReader(r.Body, 0, r.Body.Size())) }
		out.Body = open()
		out.GetBody = func() (io.ReadCloser, error) { return open(), nil }
		out.ContentLength = r.Body.Size()
	}
	setHeaders(out, target.User, r.Header)
	return out
}

func setHeaders(out *http.Request, user *url.Userinfo, header http.Header) {
	if user != nil {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	for name, values := range header {
		out.Header[http.CanonicalHeaderKey(name)] = values
	}
}
