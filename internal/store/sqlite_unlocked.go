package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"

	sqlite3 "modernc.org/sqlite/lib"
)

// This file is for a reader who cannot write the store's folder. SQLite then cannot make the
// files by which readers and writers agree, so nothing keeps an import from writing beside the reader.

var errChangedMeanwhile = errors.New("it was written while it was being read, so discard what was printed and try again; " +
	"a user who may write the store's folder always reads one state")

func (s *sqlite) openForReading(ctx context.Context, query url.Values) (*sql.DB, error) {
	// Not mode=ro: such a connection cannot remove the -wal and -shm files that it makes.
	query.Set("mode", "rw")
	query.Add("_pragma", "query_only(1)")
	db, err := s.open(query)
	if err != nil {
		return nil, err
	}
	_, err = s.hasTables(ctx, db)
	if !hasCode(err, sqlite3.SQLITE_CANTOPEN) && !hasCode(err, sqlite3.SQLITE_READONLY) {
		return db, nil
	}
	// In this order: a writer who comes after the look for its log changes the file's time.
	before, err := os.Stat(s.path)
	if hasWriter := exists(s.path+"-wal") || exists(s.path+"-journal"); hasWriter || err != nil {
		return db, nil
	}
	_ = db.Close()
	s.unlocked = before
	return s.open(url.Values{"immutable": {"1"}, "mode": {"ro"}})
}

func (s *sqlite) checkReads() error {
	if s.unlocked == nil {
		return nil
	}
	now, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if !now.ModTime().Equal(s.unlocked.ModTime()) || now.Size() != s.unlocked.Size() {
		return errChangedMeanwhile
	}
	return nil
}
