package httpx

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retry calls attempt until it succeeds, fails for good or is out of retries.
func (c *Client) retry(ctx context.Context, attempt func() error) (retried *Error, err error) {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.Multiplier = 250*time.Millisecond, 2
	var failure *Error
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		retried, err = failure, attempt()
		if !errors.As(err, &failure) || !failure.transient() {
			return struct{}{}, nil
		}
		if wait, ok := retryAfter(failure.retryAfter, time.Now()); ok {
			return struct{}{}, &backoff.RetryAfterError{Duration: min(wait, c.config.Timeout)}
		}
		return struct{}{}, err
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(uint(max(c.config.Retries, 0))+1), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil {
		return retried, ctx.Err()
	}
	return retried, err
}

// retryAfter reads both forms of the header: seconds and an HTTP date.
func retryAfter(header string, now time.Time) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(header)
	return max(at.Sub(now), 0), err == nil
}
