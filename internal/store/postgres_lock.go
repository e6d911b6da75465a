package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	lockKey = `hashtextextended('flyo-import ' || coalesce(current_schema(), '') || ' ' || $1, 0)`

	// A server that takes longer to answer counts as gone, and so do the locks.
	lockPatience = 30 * time.Second
	// Proxies and firewalls end a connection that says nothing.
	keepAliveEvery = 15 * time.Second
)

// A lockSession is the one connection that holds all of a store's advisory locks in this process.
type lockSession struct {
	config *pgx.ConnConfig

	mu        sync.Mutex
	conn      *pgx.Conn // nil until a lock is taken, and after a failure
	keepAlive *time.Timer
}

func (p *postgres) tryLock(ctx context.Context, name string) (sharedLock, error) {
	return p.locks.try(ctx, name)
}

func (s *lockSession) try(ctx context.Context, name string) (sharedLock, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const statement = `SELECT pg_try_advisory_lock(` + lockKey + `)`
	var locked bool
	var err error
	if s.conn != nil {
		locked, err = s.ask(statement, name)
	}
	if s.conn == nil { // the one that we had may have ended long ago
		if err = s.connect(ctx); err == nil {
			locked, err = s.ask(statement, name)
		}
	}
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrLocked
	}
	return advisoryLock{s, s.conn, name}, nil
}

func (s *lockSession) connect(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return err
	}
	if err := setUpSession(ctx, conn); err != nil {
		_ = conn.Close(ctx)
		return err
	}
	s.conn = conn
	s.keepAlive = time.AfterFunc(keepAliveEvery, func() { s.isCurrent(conn) })
	return nil
}

// ask takes no context: one caller who gives up must not end the session for all.
func (s *lockSession) ask(query, argument string) (answer bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	s.keepAlive.Reset(keepAliveEvery)
	if err = s.conn.QueryRow(ctx, query, argument).Scan(&answer); err != nil {
		s.disconnect()
	}
	return answer, err
}

// isCurrent reports whether conn is still the session, and answers.
func (s *lockSession) isCurrent(conn *pgx.Conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != conn {
		return false
	}
	answers, _ := s.ask(`SELECT $1 = ''`, "")
	return answers
}

func (s *lockSession) disconnect() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	s.keepAlive.Stop()
	_ = s.conn.Close(ctx)
	s.conn = nil
}

func (s *lockSession) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.disconnect()
	}
}

type advisoryLock struct {
	session *lockSession
	conn    *pgx.Conn // on which it was taken
	name    string
}

func (l advisoryLock) isHeld() bool { return l.session.isCurrent(l.conn) }

func (l advisoryLock) release() {
	l.session.mu.Lock()
	defer l.session.mu.Unlock()
	if l.session.conn == l.conn {
		_, _ = l.session.ask(`SELECT pg_advisory_unlock(`+lockKey+`)`, l.name) // after a failure, the end of the session frees it
	}
}
