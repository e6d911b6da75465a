package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrLocked means that someone else holds a lock.
var ErrLocked = errors.New("locked")

// A Lock is shared by all processes that use the store, and ends with its holder. It takes no connection of the pool.
type Lock struct {
	shared sharedLock
	leave  func()
}

// A sharedLock keeps other processes out.
type sharedLock interface {
	isHeld() bool
	release()
}

// Lock takes a lock by its name. Unless it may wait, it fails with [ErrLocked].
func (s *Store) Lock(ctx context.Context, name string, wait bool) (*Lock, error) {
	leave, err := s.turns.enter(ctx, name, wait)
	if err != nil {
		return nil, s.failed(err)
	}
	shared, err := s.tryLock(ctx, name)
	for pause := 2 * time.Millisecond; wait && errors.Is(err, ErrLocked); pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(pause):
			shared, err = s.tryLock(ctx, name)
		}
	}
	if err != nil {
		leave()
		return nil, s.failed(err)
	}
	return &Lock{shared, leave}, nil
}

// Held is false once the lock has gone with its connection.
func (l *Lock) Held() bool { return l.shared.isHeld() }

// Release must be called once, held or not.
func (l *Lock) Release() {
	l.shared.release()
	l.leave()
}

// turns lets one goroutine of this process have a name at a time.
type turns struct {
	taken sync.Map // for each name that is taken, a channel that is closed when it is free again
}

func (t *turns) enter(ctx context.Context, name string, wait bool) (leave func(), err error) {
	ours := make(chan struct{})
	for {
		current, isTaken := t.taken.LoadOrStore(name, ours)
		if !isTaken {
			return func() {
				t.taken.Delete(name)
				close(ours)
			}, nil
		}
		if !wait {
			return nil, ErrLocked
		}
		freed, _ := current.(chan struct{})
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
