package store

import (
	"bytes"
	"context"
	"database/sql"

	"github.com/flyo-import/flyo-import/importer"
)

// A Hook lets a package above this one act on what an import stores. Either func may be nil.
type Hook struct {
	// Before runs before the transaction opens. Its error cancels the import, as a [Veto].
	Before func(ctx context.Context, c *Commit) error
	// During runs in the transaction, before the rows are written.
	During func(ctx context.Context, tx *sql.Tx, c *Commit) error
}

// A Veto is the error of a hook that would not have the changes stored.
type Veto struct{ error }

func (v Veto) Unwrap() error { return v.error }

// A Commit is an import that is about to be stored.
type Commit struct {
	*importer.Changeset
	Feed   *Feed // as it still is
	Run    int64
	Origin string
}

// Changed reports whether any row is inserted, updated or deleted.
func (c *Commit) Changed() bool {
	d := c.Report.Diff
	return d.Insert+d.Update+d.Pruned > 0
}

// Batches visits the inserts, updates and deletes, at most size at a time.
func (c *Commit) Batches(size int, visit func([]importer.Write) error) error {
	var batch []importer.Write
	err := c.Each(func(w importer.Write) error {
		if w.Action == importer.Unchanged {
			return nil
		}
		w.ID, w.Data = bytes.Clone(w.ID), bytes.Clone(w.Data)
		if batch = append(batch, w); len(batch) < size {
			return nil
		}
		defer func() { batch = nil }()
		return visit(batch)
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return visit(batch)
}
