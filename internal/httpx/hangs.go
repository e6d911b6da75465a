package httpx

import (
	"errors"
	"sync"
)

const hangsInARow = 20

// hangs counts the time-outs in a row of each host, for the requests that [Request.GivesUp]. The zero value is ready.
type hangs struct {
	mu    sync.Mutex
	hosts map[string]hang
}

type hang struct {
	count int
	last  Error
}

// check returns the host's last time-out, once it has had too many.
func (h *hangs) check(host string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if seen := h.hosts[host]; seen.count >= hangsInARow {
		seen.last.isFinal = true
		return &seen.last
	}
	return nil
}

// note takes how a request has ended.
func (h *hangs) note(host string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	failure, hasFailed := errors.AsType[*Error](err)
	if timedOut := hasFailed && (failure.Cause == Timeout || failure.Cause == Silence); !timedOut {
		delete(h.hosts, host)
		return
	}
	if h.hosts == nil {
		h.hosts = map[string]hang{}
	}
	h.hosts[host] = hang{h.hosts[host].count + 1, *failure}
}
