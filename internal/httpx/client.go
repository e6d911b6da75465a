package httpx

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"
)

// A Client makes requests with one set of credentials. It is safe for concurrent use.
type Client struct {
	session *Session
	scopes  []scope
	routes  *routes
	forJob  bool
	hangs   hangs
}

// Close drops the idle connections.
func (c *Client) Close() {
	c.routes.close()
	c.session.clientsMu.Lock()
	defer c.session.clientsMu.Unlock()
	delete(c.session.clients, c)
}

// Redact cleans text with the session's redactor.
func (c *Client) Redact(text string) string { return c.session.redactor.Text(text) }

// A Result describes how a request was answered.
type Result struct {
	URL     *url.URL // the one that answered, after redirects
	Retried *Error   // the last failure that was tried again, if any
	// CutLine is the body's last line, from 1, if that has no line break and only
	// the closing connection ended it. Such a body may have been cut off.
	CutLine int
}

// A call is one use of [Client.Do], across its tries and redirects.
type call struct {
	*Client
	request Request
	read    func(*http.Response) error
	result  Result

	connected bool          // the server may have got the request
	token     sentToken     // that of the last hop
	paused    time.Duration // in all, for Retry-After
}

// Do sends the request and passes a 2xx response to read, which may be called
// again after the body broke off. A failure of the request is an *Error.
// Anything else is the context's error or read's own.
func (c *Client) Do(ctx context.Context, request Request, read func(*http.Response) error) (Result, error) {
	current := &call{Client: c, request: request, read: read}
	err := current.retry(ctx)
	return current.result, err
}

// hop makes one round trip, and returns where it redirects to, if it does.
func (c *call) hop(ctx context.Context, target *url.URL) (next *url.URL, err error) {
	leave, err := c.session.limits.enter(ctx, c.request, target)
	if err != nil {
		return nil, err
	}
	defer leave()
	if c.request.GivesUp {
		if err := c.hangs.check(target.Host); err != nil {
			return nil, err
		}
		defer func() { c.hangs.note(target.Host, err) }()
	}
	outgoing := c.request.build(target)
	if err := c.addCredentials(ctx, outgoing); err != nil {
		return nil, err
	}
	if err := c.awaitTurn(ctx, target); err != nil {
		return nil, err
	}
	limit := startDeadline(ctx, c.session.config, c.request.Streamed, target)
	defer limit.stop()

	status, start := 0, time.Now()
	defer func() { c.session.log(ctx, outgoing, status, time.Since(start), err) }()
	response, err := c.routes.roundTrip(outgoing.WithContext(c.watchConnection(limit.ctx))) //nolint:bodyclose // drain does
	if err != nil {
		return nil, limit.explain(err)
	}
	defer drain(response.Body, response.ContentLength)
	status = response.StatusCode
	response.Body = limit.watch(response.Body)

	if next, err := c.redirectOf(response, target); next != nil || err != nil {
		return next, err
	}
	if status/100 != 2 && !c.request.Raw {
		return nil, c.refusal(response, target)
	}
	c.token.accepted()
	return nil, c.readBody(response, target)
}

func (c *call) readBody(response *http.Response, target *url.URL) error {
	var tail *lastLine
	if endsByClosing(response) {
		tail = &lastLine{ReadCloser: response.Body}
		response.Body = tail
	}
	if err := unpack(response, target); err != nil {
		return err
	}
	err := c.read(response)
	c.result.CutLine = tail.unfinished()
	return err
}

// How much of a failed response is kept for a finding to quote from.
const maxQuoted = 8 << 10

// refusal is the error for a status other than 2xx.
func (c *call) refusal(response *http.Response, target *url.URL) *Error {
	failure := &Error{Cause: Status, Status: response.StatusCode, BotChallenge: response.Header.Get("Cf-Mitigated") != ""}
	if wait, ok := retryAfter(response.Header.Get("Retry-After"), time.Now()); ok && failure.transient() {
		failure.RetryAfter = &wait
		c.pauseHost(target, wait)
	}
	if !c.request.IsFile && unpack(response, target) == nil {
		failure.Body, _ = io.ReadAll(io.LimitReader(response.Body, maxQuoted)) // the status is the news
	}
	return failure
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
func (c *Client) Call(ctx context.Context, request Request) (Reply, error) {
	var reply Reply
	_, err := c.Do(ctx, request, func(r *http.Response) error {
		body, err := io.ReadAll(Limit(r.Body, maxReply))
		reply = Reply{Status: r.StatusCode, Header: r.Header, Body: body}
		return err
	})
	return reply, err
}

// StatusOf returns the status that a request failed with, or 0.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Cause == Status {
		return failure.Status
	}
	return 0
}
