package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// MaxPause is how long one request waits, in all, for a host that sends Retry-After.
const MaxPause = 5 * time.Minute

// A longer Retry-After is more likely a mistake than a ban, and must not silence a feed until its server is restarted.
const maxRemembered = 24 * time.Hour

// A pacer knows when each host may be asked next. The zero value is ready.
type pacer struct {
	mu       sync.Mutex
	limiters map[string]*rate.Limiter // by origin
	pauses   map[string]pause
}

type pause struct {
	until     time.Time
	announced bool
}

// limit spaces the requests to an origin.
func (p *pacer) limit(target *url.URL, interval time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.limiters == nil {
		p.limiters = map[string]*rate.Limiter{}
	}
	if p.limiters[origin(target)] == nil {
		// Requests arrive less evenly than they leave, and the server counts arrivals.
		p.limiters[origin(target)] = rate.NewLimiter(rate.Every(interval+interval/20), 1)
	}
}

// pause keeps requests from an origin for at least that long.
func (p *pacer) pause(target *url.URL, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pauses == nil {
		p.pauses = map[string]pause{}
	}
	current := p.pauses[origin(target)]
	if until := time.Now().Add(min(wait, maxRemembered)); until.After(current.until) {
		p.pauses[origin(target)] = pause{until, current.announced}
	}
}

// announce is true for the first of the requests that wait for one pause.
func (p *pacer) announce(target *url.URL) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	current, paused := p.pauses[origin(target)]
	if paused {
		p.pauses[origin(target)] = pause{current.until, true}
	}
	return paused && !current.announced
}

// state returns an origin's limiter, which may be nil, and what is left of its pause.
func (p *pacer) state(target *url.URL) (*rate.Limiter, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.limiters) == 0 && len(p.pauses) == 0 {
		return nil, 0
	}
	key := origin(target)
	left := time.Until(p.pauses[key].until)
	if left <= 0 {
		delete(p.pauses, key)
	}
	return p.limiters[key], max(left, 0)
}

func (c *call) pauseHost(target *url.URL, wait time.Duration) {
	if !c.forJob && wait > 0 {
		c.session.pacer.pause(target, wait)
	}
}

// awaitTurn returns once the host may be asked, or with Paused if that is too far off.
func (c *call) awaitTurn(ctx context.Context, target *url.URL) error {
	if c.forJob {
		return nil
	}
	for {
		limiter, wait := c.session.pacer.state(target)
		if wait > 0 {
			if err := c.sitOut(ctx, target, wait); err != nil {
				return err
			}
			continue
		}
		if limiter == nil {
			return nil
		}
		if err := sleep(ctx, limiter.Reserve().Delay()); err != nil {
			return err
		}
		if _, wait := c.session.pacer.state(target); wait == 0 { // none began while we waited
			return nil
		}
	}
}

func (c *call) sitOut(ctx context.Context, target *url.URL, wait time.Duration) error {
	if c.paused+wait > MaxPause {
		return &Error{Cause: Paused, Subject: target.Host}
	}
	c.paused += wait
	if tell := c.session.config.OnPause; tell != nil && c.session.pacer.announce(target) {
		tell(c.Redact(target.Host), wait)
	}
	return sleep(ctx, wait)
}

// retryAfter reads both forms of the header: seconds and an HTTP date.
func retryAfter(header string, now time.Time) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(header)
	return max(at.Sub(now), 0), err == nil
}
