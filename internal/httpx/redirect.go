package httpx

import (
	"context"
	"net/http"
	"net/url"
)

// MaxRedirects is how many redirects one request may follow.
const MaxRedirects = 10

// followRedirects makes one try. http.Client is of no use here: it forwards headers and adds a Referer.
func (c *call) followRedirects(ctx context.Context) error {
	c.result.URL = c.request.URL
	for range MaxRedirects + 1 {
		next, err := c.hop(ctx, c.result.URL)
		if next == nil {
			return err
		}
		c.result.URL = next
	}
	return &Error{Cause: TooManyRedirects}
}

// redirectOf returns where the request goes next, or nil if the response is its answer.
func (c *call) redirectOf(response *http.Response, from *url.URL) (*url.URL, error) {
	location := response.Header.Get("Location")
	if location == "" || c.request.Raw {
		return nil, nil
	}
	isGet := c.request.method() == http.MethodGet
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		if isGet {
			return Resolve(from, location)
		}
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		next, err := Resolve(from, location)
		if isGet {
			return next, err
		}
		if c.request.Follow && err == nil && SameOrigin(from, next) {
			return next, nil
		}
	}
	return nil, nil
}
