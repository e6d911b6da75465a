package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// A Writer is the [importer.Store] of one import. It holds the feed's lock.
type Writer struct {
	Feed
	Run int64 // its id in the audit log

	conn    *sql.Conn
	applied bool
}

// Import runs one import under the feed's lock, and enters it in the audit
// log however it ends. It fails at once if another import of the feed is running.
func (s *Store) Import(ctx context.Context, name string, run func(*Writer) (*importer.Report, error)) (*importer.Report, error) {
	// One connection holds the lock and writes, so a lost lock cannot be followed by a write.
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.failed(err)
	}
	defer func() { _ = conn.Close() }()
	unlock, err := s.lock(ctx, conn, "import "+name, false)
	if errors.Is(err, errLocked) {
		err = fmt.Errorf("another import of the feed %q is running", name)
	}
	if err != nil {
		return nil, s.failed(err)
	}
	defer unlock()

	w := &Writer{Feed: Feed{store: s, q: conn}, conn: conn}
	if err := w.transact(ctx, func(tx *sql.Tx) error { return w.begin(ctx, tx, name) }); err != nil {
		return nil, err
	}
	report, err := run(w)
	if w.applied {
		return report, err
	}
	// The failure may be that of ctx or of conn, so neither is used to note it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if noted := endRun(ctx, s.db, w.Run, report, err); err == nil {
		err = s.failed(noted)
	}
	return report, err
}

func (w *Writer) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := w.conn.BeginTx(ctx, nil)
	if err != nil {
		return w.store.failed(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err = work(tx); err == nil {
		err = tx.Commit()
	}
	return w.store.failed(err)
}

func (w *Writer) begin(ctx context.Context, tx *sql.Tx, name string) error {
	err := tx.QueryRowContext(ctx, `SELECT id FROM flyo_feeds WHERE name = $1`, name).Scan(&w.id)
	if errors.Is(err, sql.ErrNoRows) {
		err = tx.QueryRowContext(ctx, `INSERT INTO flyo_feeds (name) VALUES ($1) RETURNING id`, name).Scan(&w.id)
	}
	if err == nil {
		w.Run, err = startRun(ctx, tx, w.id)
	}
	return err
}

// Apply implements [importer.Store]. The rows, the mapping and the run's entry commit together.
func (w *Writer) Apply(ctx context.Context, changes *importer.Changeset) error {
	mapping, err := jsonx.Marshal(changes.Mapping)
	if err != nil {
		return err
	}
	defer w.store.loading(ctx, w.store.db, w.conn, changes.Len)()
	err = w.transact(ctx, func(tx *sql.Tx) error {
		if err := w.store.write(ctx, w.conn, tx, w.id, changes); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE flyo_feeds SET mapping = $1 WHERE id = $2`, string(mapping), w.id); err != nil {
			return err
		}
		return endRun(ctx, tx, w.Run, changes.Report, nil)
	})
	w.applied = err == nil
	return err
}
