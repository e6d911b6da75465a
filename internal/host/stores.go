package host

import (
	"context"
	"sync"

	"github.com/flyo-import/flyo-import/internal/store"
)

// Stores lets the hosts of one process share each store, and with it the limit on connections. The zero value is ready.
type Stores struct {
	MaxConnections int // to PostgreSQL, for all stores together; 0 for the default

	mu     sync.Mutex
	opened map[string]*sharedStore
}

type sharedStore struct {
	*store.Store
	users int
}

func (s *Stores) open(ctx context.Context, location string, connections int) (*store.Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened[location] == nil {
		opened, err := store.Open(ctx, location)
		if err != nil {
			return nil, err
		}
		if s.opened == nil {
			s.opened = map[string]*sharedStore{}
		}
		s.opened[location] = &sharedStore{Store: opened}
	}
	s.opened[location].LimitConnections(connections) // its share changes when a reload adds or removes a store
	s.opened[location].users++
	return s.opened[location].Store, nil
}

// release drops an error: what is committed is safe either way.
func (s *Stores) release(location string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.opened[location]
	shared.users--
	if shared.users == 0 {
		_ = shared.Close()
		delete(s.opened, location)
	}
}
