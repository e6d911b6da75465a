package httpx

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
)

// A Request is what to ask for.
type Request struct {
	Method string // empty means GET; no other follows a redirect
	URL    *url.URL
	Header http.Header       // follows the redirects of a GET, so there it must hold no credential
	Body   *io.SectionReader // may be nil; each try reads it from its start
	Scope  string            // the name of a scope to use besides those that have none
	Bearer string            // a token for URL's origin only
	Queued bool              // wait for one of the host's few slots; the wait is not timed
	Raw    bool              // any status is an answer, a redirect too
}

// JSON returns a request with a JSON body, or with none if that is nil.
func JSON(method string, target *url.URL, body []byte) Request {
	req := Request{Method: method, URL: target, Header: http.Header{"Accept": {"application/json"}}}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.Body = io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body)))
	}
	return req
}

func (r Request) method() string { return cmp.Or(r.Method, http.MethodGet) }

func (c *Client) prepare(ctx context.Context, req Request, target *url.URL) *http.Request {
	out := &http.Request{Method: req.method(), URL: target, Header: http.Header{"User-Agent": {"flyo-import"}}}
	if req.Body != nil && req.Body.Size() > 0 {
		out.GetBody = func() (io.ReadCloser, error) {
			return io.NopCloser(io.NewSectionReader(req.Body, 0, req.Body.Size())), nil
		}
		out.Body, _ = out.GetBody()
		out.ContentLength = req.Body.Size()
	}
	add := func(user *url.Userinfo, header http.Header) {
		if user != nil {
			password, _ := user.Password()
			out.SetBasicAuth(user.Username(), password)
		}
		for name, values := range header {
			out.Header[http.CanonicalHeaderKey(name)] = values
		}
	}
	add(target.User, req.Header)
	for _, name := range slices.Compact([]string{"", req.Scope}) {
		for _, scope := range c.config.Scopes {
			if scope.Name == name && SameOrigin(scope.URL, target) {
				add(scope.URL.User, scope.Header)
			}
		}
	}
	if req.Bearer != "" && SameOrigin(req.URL, target) {
		out.Header.Set("Authorization", "Bearer "+req.Bearer)
	}
	out.Host = out.Header.Get("Host")
	// The transport unpacks gzip only when it chose the encoding itself.
	out.Header.Del("Accept-Encoding")
	return out.WithContext(ctx)
}

// A Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// No answer of a service that we call comes near this size.
const maxReply = 32 << 20

// Call is [Client.Do] for a response that fits in memory.
func (c *Client) Call(ctx context.Context, req Request) (reply Reply, err error) {
	_, err = c.Do(ctx, req, func(r *http.Response) (err error) {
		reply = Reply{Status: r.StatusCode, Header: r.Header}
		if reply.Body, err = io.ReadAll(io.LimitReader(r.Body, maxReply+1)); len(reply.Body) > maxReply {
			return &Error{Cause: TooLarge, Limit: maxReply}
		}
		return err
	})
	return reply, err
}

// StatusOf returns the status that a request failed with, or 0.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}
