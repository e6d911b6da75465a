package httpx

import (
	"context"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	slotsPerHost   = 8
	slotsInAll     = 64 // keeps a feed with many hosts within the limit on open files
	pagesPerOrigin = 16
)

// Limits bound the requests to each host. Sessions may share them. The zero value is ready.
type Limits struct {
	mu       sync.Mutex
	slots    map[string]*semaphore.Weighted
	limiters map[string]*rate.Limiter // by origin
}

func (l *Limits) slotsOf(name string, size int64) *semaphore.Weighted {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.slots == nil {
		l.slots = map[string]*semaphore.Weighted{}
	}
	if l.slots[name] == nil {
		l.slots[name] = semaphore.NewWeighted(size)
	}
	return l.slots[name]
}

// enter waits for the slots that a request needs, if it needs any.
func (l *Limits) enter(ctx context.Context, request Request, target *url.URL) (leave func(), err error) {
	var needed, taken []*semaphore.Weighted
	switch {
	case request.Queued:
		needed = append(needed, l.slotsOf("files "+hostname(target), slotsPerHost), l.slotsOf("files", slotsInAll))
	case request.IsPage:
		needed = append(needed, l.slotsOf("pages "+origin(target), pagesPerOrigin))
	}
	leave = func() {
		for _, slots := range taken {
			slots.Release(1)
		}
	}
	for _, slots := range needed {
		if err := slots.Acquire(ctx, 1); err != nil {
			leave()
			return nil, err
		}
		taken = append(taken, slots)
	}
	return leave, nil
}

// space keeps the requests to an origin apart. Of several intervals, the longest holds.
func (l *Limits) space(target *url.URL, interval time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limiters == nil {
		l.limiters = map[string]*rate.Limiter{}
	}
	// Requests arrive less evenly than they leave, and the server counts arrivals.
	limit := rate.Every(interval + interval/20)
	if limiter := l.limiters[origin(target)]; limiter == nil {
		l.limiters[origin(target)] = rate.NewLimiter(limit, 1)
	} else if limit < limiter.Limit() {
		limiter.SetLimit(limit)
	}
}

// limiter returns nil for an origin without a rate.
func (l *Limits) limiter(target *url.URL) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.limiters) == 0 {
		return nil
	}
	return l.limiters[origin(target)]
}
