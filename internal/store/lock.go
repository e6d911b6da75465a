package store

import (
	"context"
	"database/sql"
	"errors"
)

// ErrLocked means that someone else holds a lock.
var ErrLocked = errors.New("locked")

// A Lock is shared by all processes that use the store, and ends with its holder.
type Lock struct {
	conn   *sql.Conn
	unlock func()
}

// Lock takes a lock by its name. Unless it may wait, it fails with [ErrLocked].
func (s *Store) Lock(ctx context.Context, name string, wait bool) (*Lock, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.failed(err)
	}
	unlock, err := s.lock(ctx, conn, name, wait)
	if err != nil {
		_ = conn.Close()
		return nil, s.failed(err)
	}
	return &Lock{conn, unlock}, nil
}

// Held is false once the lock has gone with its connection.
func (l *Lock) Held(ctx context.Context) bool {
	return l.conn.PingContext(context.WithoutCancel(ctx)) == nil
}

// Release must be called once, held or not.
func (l *Lock) Release() {
	l.unlock()
	_ = l.conn.Close()
}
