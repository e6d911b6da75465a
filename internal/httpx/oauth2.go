package httpx

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// OAuth2 is a client-credentials grant.
type OAuth2 struct {
	TokenURL, ClientID, ClientSecret string
	Scopes                           []string
	Params                           url.Values // further parameters of the token request, such as audience
}

func (o *OAuth2) conceal(r *Redactor) {
	r.Configured(o.TokenURL, "")
	r.Secret(o.ClientSecret)
	login := url.QueryEscape(o.ClientID) + ":" + url.QueryEscape(o.ClientSecret)
	r.Secret(base64.StdEncoding.EncodeToString([]byte(login)))
}

// If a renewed token is refused too, another will not help. We wait this long
// before we try one, so that a thousand refused images do not cost a thousand tokens.
const renewalPause = time.Minute

// A tokenSource keeps the current token of one grant.
type tokenSource struct {
	session *Session
	grant   clientcredentials.Config

	mu        sync.Mutex // held while a token is fetched
	token     *oauth2.Token
	renewedAt time.Time // after a 401; zero once a token was accepted
}

func newTokenSource(session *Session, o *OAuth2) *tokenSource {
	return &tokenSource{session: session, grant: clientcredentials.Config{
		TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, EndpointParams: o.Params,
	}}
}

// get returns a token that is not about to expire.
func (t *tokenSource) get(ctx context.Context) (*oauth2.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token.Valid() {
		return t.token, nil
	}
	client := t.session.Client(Credential{URL: t.grant.TokenURL})
	defer client.Close()
	transport := &tokenTransport{client: client}
	token, err := t.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport}))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, tokenFailure(err)
	}
	t.session.redactor.ShortLived(token.AccessToken)
	t.token = token
	return token, nil
}

func tokenFailure(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return &Error{Cause: NoToken, Subject: failure.Error(), Body: failure.Body}
	}
	return &Error{Cause: NoToken, Subject: err.Error()}
}

// A sentToken is the token that a request carried. The zero value stands for none.
type sentToken struct {
	source *tokenSource
	token  *oauth2.Token
}

func (s sentToken) accepted() {
	if s.source == nil {
		return
	}
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	s.source.renewedAt = time.Time{}
}

// refused drops the token, and reports whether the next request will get another.
func (s sentToken) refused() bool {
	t := s.source
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.token != s.token:
		return true // another request was first
	case time.Since(t.renewedAt) < renewalPause:
		return false
	}
	t.token = nil
	t.renewedAt = time.Now()
	return true
}

// tokenTransport sends the library's token request through a client of ours. The
// library never sees a redirect, which it would follow with the secret to any origin.
type tokenTransport struct{ client *Client }

func (t *tokenTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	defer func() { _ = r.Body.Close() }()
	form, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	request := Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: section(form), Follow: true}
	reply, err := t.client.Call(r.Context(), request)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(reply.Body))}, nil
}
