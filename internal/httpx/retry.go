package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/flyo-import/flyo-import/internal/pause"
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
		if err := pause.For(ctx, delays.NextBackOff()); err != nil {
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
		if !c.session.startup.isStillAwaited(c.request.URL.Host, began, wait, err) || c.mayHaveHadItsEffect() {
			return err
		}
		if err := pause.For(ctx, askAgainAfter); err != nil {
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

func (c *call) mayHaveHadItsEffect() bool { return c.request.Once && c.connected }

func (c *call) mayRepeat(failure *Error) bool {
	waitsTooLong := failure.RetryAfter != nil && c.paused+*failure.RetryAfter > maxPause
	return failure.transient() && !failure.isFinal && !c.forJob && !c.request.IsGuess && !c.mayHaveHadItsEffect() && !waitsTooLong
}

// watchConnection notes when a request that may be sent only once gets a connection.
func (c *call) watchConnection(ctx context.Context) context.Context {
	if !c.request.Once {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { c.connected = true }})
}
