package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/flyo-import/flyo-import/internal/pause"
)

// maxPause is how long one request waits, in all, for a host that sends Retry-After.
const maxPause = 5 * time.Minute

// A longer Retry-After is more likely a mistake than a ban, and must not silence a feed until its server is restarted.
const maxRemembered = 24 * time.Hour

// A pacer knows which hosts have asked for a pause. The zero value is ready.
type pacer struct {
	mu     sync.Mutex
	pauses map[string]hostPause
}

type hostPause struct {
	until     time.Time
	announced bool
}

// pause keeps requests from an origin for at least that long.
func (p *pacer) pause(target *url.URL, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pauses == nil {
		p.pauses = map[string]hostPause{}
	}
	current := p.pauses[origin(target)]
	if until := time.Now().Add(min(wait, maxRemembered)); until.After(current.until) {
		p.pauses[origin(target)] = hostPause{until, current.announced}
	}
}

// announce is true for the first of the requests that wait for one pause.
func (p *pacer) announce(target *url.URL) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	current, paused := p.pauses[origin(target)]
	if paused {
		p.pauses[origin(target)] = hostPause{current.until, true}
	}
	return paused && !current.announced
}

// left returns what is left of an origin's pause.
func (p *pacer) left(target *url.URL) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.pauses) == 0 {
		return 0
	}
	key := origin(target)
	left := time.Until(p.pauses[key].until)
	if left <= 0 {
		delete(p.pauses, key)
	}
	return max(left, 0)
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
		limiter, wait := c.session.limits.limiter(target), c.session.pacer.left(target)
		if wait > 0 {
			if err := c.sitOut(ctx, target, wait); err != nil {
				return err
			}
			continue
		}
		if limiter == nil {
			return nil
		}
		if err := pause.For(ctx, limiter.Reserve().Delay()); err != nil {
			return err
		}
		if c.session.pacer.left(target) == 0 { // none began while we waited
			return nil
		}
	}
}

func (c *call) sitOut(ctx context.Context, target *url.URL, wait time.Duration) error {
	if c.paused+wait > maxPause || c.request.IsGuess {
		return &Error{Cause: Paused, Subject: target.Host}
	}
	c.paused += wait
	if tell := c.session.config.OnPause; tell != nil && c.session.pacer.announce(target) {
		tell(c.Redact(target.Host), wait)
	}
	return pause.For(ctx, wait)
}

// retryAfter reads both forms of the header: seconds and an HTTP date.
func retryAfter(header string, now time.Time) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(header)
	return max(at.Sub(now), 0), err == nil
}
