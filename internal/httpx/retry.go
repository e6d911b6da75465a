package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retry tries the request until it succeeds, fails for good or is out of retries.
func (c *call) retry(ctx context.Context) error {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval = 250 * time.Millisecond
	delays.Multiplier = 2
	for retries := 0; ; retries++ {
		err := c.tryUntilUp(ctx)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || retries >= c.session.config.Retries || !c.mayRepeat(failure) {
			return err
		}
		c.result.Retried = failure
		if failure.RetryAfter != nil {
			continue // the next try waits for the host
		}
		if err := sleep(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
}

// tryUntilUp waits for a server that is starting. That uses no retry, and the result does not tell of it.
func (c *call) tryUntilUp(ctx context.Context) error {
	wait := c.session.config.Wait
	if wait == 0 || c.request.Queued || c.request.IsGuess || c.forJob {
		return c.try(ctx)
	}
	for {
		began := time.Now()
		err := c.try(ctx)
		mayHaveHadItsEffect := c.request.Once && c.connected
		if !c.session.startup.isStillAwaited(c.request.URL.Host, began, wait, err) || mayHaveHadItsEffect {
			return err
		}
		if err := sleep(ctx, askAgainAfter); err != nil {
			return err
		}
	}
}

// try sends the request, and once more with a new token if its token was refused.
func (c *call) try(ctx context.Context) error {
	err := c.followRedirects(ctx)
	if StatusOf(err) == http.StatusUnauthorized && c.token.refused() {
		return c.followRedirects(ctx)
	}
	return err
}

func (c *call) mayRepeat(failure *Error) bool {
	mayHaveHadItsEffect := c.request.Once && c.connected
	waitsTooLong := failure.RetryAfter != nil && c.paused+*failure.RetryAfter > maxPause
	return failure.transient() && !failure.isFinal && !c.forJob && !c.request.IsGuess && !mayHaveHadItsEffect && !waitsTooLong
}

// watchConnection notes when a request that may be sent only once gets a connection.
func (c *call) watchConnection(ctx context.Context) context.Context {
	if !c.request.Once {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { c.connected = true }})
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
