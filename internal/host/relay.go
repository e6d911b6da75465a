package host

import (
	"context"
	"net/http"
	"sync"
)

// A Relay serves with one host at a time. When it is given another, the one before finishes what it is doing, and is closed.
type Relay struct {
	mu       sync.RWMutex
	current  *runningHost
	retiring sync.WaitGroup
}

// A runningHost is a host from its start until it is closed.
type runningHost struct {
	*Host
	handler http.Handler
	end     context.CancelFunc
	working sync.WaitGroup // its services and its requests
}

// Replace starts a host that is open. process ends when all work is to stop.
func (r *Relay) Replace(process context.Context, h *Host) {
	ctx, end := context.WithCancel(process)
	next := &runningHost{Host: h, handler: h.server.Handler(process.Done()), end: end}
	next.working.Go(func() { h.run(ctx, process) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retire()
	r.current = next
}

func (r *Relay) retire() {
	if last := r.current; last != nil {
		last.end()
		r.retiring.Go(func() {
			last.working.Wait()
			last.Close()
		})
	}
	r.current = nil
}

// Refuse shows in the status why the configs on disk are not in use, until the next host takes over.
func (r *Relay) Refuse(why string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	r.current.server.Refused.Store(&why)
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.RLock()
	current := r.current
	if current != nil {
		current.working.Add(1)
	}
	r.mu.RUnlock()
	if current == nil {
		panic(http.ErrAbortHandler) // the port is closed already
	}
	defer current.working.Done()
	current.handler.ServeHTTP(w, request)
}

// Close returns when all hosts are closed.
func (r *Relay) Close() {
	r.mu.Lock()
	r.retire()
	r.mu.Unlock()
	r.retiring.Wait()
}
