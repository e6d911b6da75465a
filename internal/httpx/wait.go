package httpx

import (
	"errors"
	"net/http"
	"sync"
	"time"
)

const askAgainAfter = 250 * time.Millisecond

// A startup knows which hosts may still be starting, under [Config.Wait]. The zero value is ready.
type startup struct {
	mu        sync.Mutex
	deadlines map[string]time.Time // from a host's first request until its first answer
}

// isStillAwaited takes how a request that began at that time has ended, and reports whether to go on waiting for its host.
func (s *startup) isStillAwaited(host string, began time.Time, wait time.Duration, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.deadlines == nil {
		s.deadlines = map[string]time.Time{}
	}
	if _, wasAsked := s.deadlines[host]; !wasAsked {
		s.deadlines[host] = began.Add(wait)
	}
	if !isNotUpYet(err) {
		s.deadlines[host] = time.Time{}
	}
	return time.Now().Before(s.deadlines[host])
}

func isNotUpYet(err error) bool {
	failure, hasFailed := errors.AsType[*Error](err)
	if !hasFailed {
		return false
	}
	switch failure.Cause {
	case Refused, Broken, Timeout, Silence, Network, UnknownHost, DNSFailure:
		return true
	default:
		return failure.Status >= http.StatusBadGateway && failure.Status <= http.StatusGatewayTimeout && !failure.BotChallenge
	}
}
