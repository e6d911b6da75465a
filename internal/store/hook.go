package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/spool"
)

// A Hook lets a package above this one act on what an import stores. Either func may be nil.
type Hook struct {
	// Name, if set, is one word for [Commit.LastImportRan].
	Name string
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

// writesAnyRow is also true if a row is only written again, under another mapping.
func (c *Commit) writesAnyRow() bool {
	found := errors.New("there is a write")
	return c.Changed() || c.Each(func(importer.Write) error { return found }) != nil
}

// LastImportRan reports whether the import that was stored before this one had the hook of that name.
// If it had not, the feed may have rows that the hook has never seen.
func (c *Commit) LastImportRan(ctx context.Context, hook string) (bool, error) {
	var names string
	err := c.Feed.q.QueryRowContext(ctx, `SELECT coalesce(last_hooks, '') FROM flyo_feeds WHERE id = $1`, c.Feed.ID).Scan(&names)
	return slices.Contains(strings.Fields(names), hook), err
}

func namesOf(hooks []Hook) string {
	var names []string
	for _, hook := range hooks {
		if hook.Name != "" {
			names = append(names, hook.Name)
		}
	}
	return strings.Join(names, " ")
}

// Batches visits the inserts, updates and deletes, as many at a time as may be in memory.
func (c *Commit) Batches(visit func([]importer.Write) error) error {
	return c.inPortions(func(batch []importer.Write) (int, error) { return 0, visit(batch) })
}

// Changes visits them with their old and new values.
func (c *Commit) Changes(ctx context.Context, visit func(importer.Change) error) error {
	return c.inPortions(func(batch []importer.Write) (loaded int, err error) {
		changes, err := importer.Describe(ctx, c.Feed, batch)
		for i := 0; i < len(changes) && err == nil; i++ {
			for _, field := range changes[i].Fields {
				loaded += len(field.Old)
			}
			err = visit(changes[i])
		}
		return loaded, err
	})
}

// inPortions takes a visitor that says how many bytes it has loaded for a batch.
func (c *Commit) inPortions(visit func([]importer.Write) (loaded int, err error)) error {
	var portion spool.Portion
	var batch []importer.Write
	size := 0
	err := c.Each(func(w importer.Write) error {
		if w.Action == importer.Unchanged {
			return nil
		}
		w.ID, w.Data = bytes.Clone(w.ID), bytes.Clone(w.Data)
		batch = append(batch, w)
		size += len(w.ID) + len(w.Data)
		if !portion.IsFull(len(batch), size) {
			return nil
		}
		loaded, err := visit(batch)
		portion.Loaded(len(batch), loaded)
		batch, size = nil, 0
		return err
	})
	if err == nil && len(batch) > 0 {
		_, err = visit(batch)
	}
	return err
}
