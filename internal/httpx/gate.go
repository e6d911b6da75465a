package httpx

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	slotsPerHost = 8
	slotsInAll   = 64 // keeps a feed with many hosts within the limit on open files
)

// A gate bounds the queued requests in flight. The zero value is ready.
type gate struct {
	mu    sync.Mutex
	all   *semaphore.Weighted
	hosts map[string]*semaphore.Weighted
}

func (g *gate) enter(ctx context.Context, host string) (leave func(), err error) {
	g.mu.Lock()
	if g.hosts == nil {
		g.all, g.hosts = semaphore.NewWeighted(slotsInAll), map[string]*semaphore.Weighted{}
	}
	slots := g.hosts[host]
	if slots == nil {
		slots = semaphore.NewWeighted(slotsPerHost)
		g.hosts[host] = slots
	}
	g.mu.Unlock()

	if err := slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := g.all.Acquire(ctx, 1); err != nil {
		slots.Release(1)
		return nil, err
	}
	return func() { g.all.Release(1); slots.Release(1) }, nil
}
