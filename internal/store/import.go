package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// An Import says whose rows are written, and by whom.
type Import struct {
	Feed string
	// PushedBy names the connector that was handed the rows. It is empty for a read of the feed's own source.
	PushedBy string
	Hooks    []Hook
	History  Retention
}

// The origin of a run that has read the feed's own source.
const ownSource = "import"

// A Writer is the [importer.Store] of one import. It holds the feed's lock.
type Writer struct {
	Feed
	// NextMark, if set, gives the feed's mark once the import is stored, or nothing to keep it.
	NextMark func(*importer.Report) string

	hooks     []Hook
	retention Retention
	origin    string
	run       int64
	applied   bool
}

// Import runs one import under the feed's lock, and enters it in the audit log
// however it ends. A second read of the feed's source fails at once with
// [ErrLocked]; pushed rows and a read wait for each other.
func (s *Store) Import(ctx context.Context, in Import, run func(*Writer) (*importer.Report, error)) (*importer.Report, error) {
	lock, err := s.Lock(ctx, cmp.Or(in.PushedBy, "import")+" "+in.Feed, in.PushedBy != "")
	if errors.Is(err, ErrLocked) {
		return nil, s.failed(fmt.Errorf("%w: another import of the feed %q is running", ErrLocked, in.Feed))
	} else if err != nil {
		return nil, err
	}
	defer lock.Release()
	writing, err := s.Lock(ctx, "write "+in.Feed, true)
	if err != nil {
		return nil, err
	}
	defer writing.Release()

	w := &Writer{
		Feed: Feed{store: s, q: s.db}, hooks: in.Hooks, retention: in.History,
		origin: cmp.Or(in.PushedBy, ownSource),
	}
	if err := s.Transact(ctx, func(tx *sql.Tx) (err error) {
		if w.ID, err = feedID(ctx, tx, in.Feed); err == nil {
			w.run, err = startRun(ctx, tx, w.ID, w.origin)
		}
		return err
	}); err != nil {
		return nil, err
	}
	report, err := run(w)
	if w.applied {
		return report, err
	}
	// The failure may be that ctx has ended, and it must be noted all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	noted := s.Transact(ctx, func(tx *sql.Tx) error { return endRun(ctx, tx, w.run, report, err) })
	return report, cmp.Or(err, noted)
}

// Apply implements [importer.Store]. The rows, their history, the run's entry and what the hooks write commit together.
func (w *Writer) Apply(ctx context.Context, changes *importer.Changeset) error {
	commit := &Commit{changes, &w.Feed, w.run, w.origin}
	for _, hook := range w.hooks {
		if hook.Before == nil {
			continue
		}
		if err := hook.Before(ctx, commit); err != nil {
			return cmp.Or[error](ctx.Err(), Veto{err})
		}
	}
	err := w.store.writing(ctx, func(conn *sql.Conn) error {
		defer w.store.loading(ctx, w.store.db, conn, changes.Len)()
		defer func() { w.q = w.store.db }()
		return w.store.transact(ctx, conn, func(tx *sql.Tx) error {
			w.q = tx // for the hooks
			return w.write(ctx, conn, tx, commit)
		})
	})
	w.applied = err == nil
	return err
}

func (w *Writer) write(ctx context.Context, conn *sql.Conn, tx *sql.Tx, commit *Commit) error {
	if err := holdRun(ctx, tx, w.run); err != nil {
		return err
	}
	for _, hook := range w.hooks {
		if hook.During == nil {
			continue
		}
		if err := hook.During(ctx, tx, commit); err != nil {
			return err
		}
	}
	if err := w.writeRows(ctx, conn, tx, commit.Changeset); err != nil {
		return err
	}
	if err := w.noteModified(ctx, tx, commit); err != nil {
		return err
	}
	if err := w.updateFeed(ctx, tx, commit.Changeset); err != nil {
		return err
	}
	return endRun(ctx, tx, w.run, commit.Report, nil)
}

func (w *Writer) writeRows(ctx context.Context, conn *sql.Conn, tx *sql.Tx, changes *importer.Changeset) error {
	mapping, hasOtherMappings, err := w.enterMapping(ctx, tx, changes.Mapping)
	if err != nil {
		return err
	}
	hasEntries, err := w.recordEvents(ctx, tx, changes)
	if err != nil {
		return err
	}
	if err := w.store.write(ctx, conn, tx, author{w.ID, mapping, w.run}, changes); err != nil {
		return err
	}
	if hasOtherMappings && changes.IsSnapshot {
		if err := w.dropUnusedMappings(ctx, tx); err != nil {
			return err
		}
	}
	return w.closeHistory(ctx, tx, hasEntries || changes.Report.Diff.Insert > 0)
}

// noteModified must come before the feed's mapping is replaced.
func (w *Writer) noteModified(ctx context.Context, tx *sql.Tx, commit *Commit) error {
	before, err := w.Mapping(ctx)
	isAsBefore := !commit.writesAnyRow() && before != nil && before.Equal(commit.Mapping)
	if err != nil || isAsBefore {
		return err
	}
	return w.store.NoteModified(ctx, tx, w.ID)
}

// updateFeed leaves alone each column for which it has no value.
func (w *Writer) updateFeed(ctx context.Context, tx *sql.Tx, changes *importer.Changeset) error {
	mapping, err := jsonx.Marshal(changes.Mapping)
	if err != nil {
		return err
	}
	var mark string
	if w.NextMark != nil {
		mark = w.NextMark(changes.Report)
	}
	success := sql.NullString{String: Stamp(time.Now()), Valid: w.origin == ownSource && changes.Report.Source.Complete}
	accepted := sql.NullInt64{Int64: int64(changes.AcceptedRows), Valid: changes.IsSnapshot}
	_, err = tx.ExecContext(ctx, `UPDATE flyo_feeds SET mapping = $1, mark = coalesce(nullif($2, ''), mark),
		last_success = coalesce($3, last_success), accepted_rows = coalesce($4, accepted_rows), last_hooks = $5 WHERE id = $6`,
		string(mapping), mark, success, accepted, namesOf(w.hooks), w.ID)
	return err
}
