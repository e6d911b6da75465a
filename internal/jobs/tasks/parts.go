package tasks

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A part ends at either limit, but has at least one change.
const (
	changesPerPart = 1000
	bytesPerPart   = 4<<20 - 16<<10 // a webhook's body adds the feed, the run and an error
)

// parts visits an import's changes from a part on, each a JSON array that is good during its visit.
type parts func(from int, visit func(part []byte) error) error

func noChanges(_ int, visit func([]byte) error) error { return visit([]byte("[]")) }

func eachPart(ctx context.Context, c *store.Commit, visit func(part []byte) error) error {
	var part []byte
	count := 0
	flush := func() error {
		part[0] = '[' // in place of the first comma
		part = append(part, ']')
		err := visit(part)
		part, count = part[:0], 0
		return err
	}
	err := c.Changes(ctx, func(change importer.Change) error {
		encoded, err := jsonx.Marshal(change)
		isFull := count == changesPerPart || count > 0 && len(part)+len(encoded) > bytesPerPart
		if err == nil && isFull {
			err = flush()
		}
		part = append(append(part, ','), encoded...)
		count++
		return err
	})
	if err != nil || count == 0 {
		return err
	}
	return flush()
}

// keepChanges writes down the old values while they are still there.
func (s *Set) keepChanges(ctx context.Context, tx *sql.Tx, table changesTable, c *store.Commit) error {
	now := time.Now().Unix()
	if now-s.swept.Load() > 3600 {
		s.swept.Store(now)
		if err := table.deleteUnused(ctx, tx, c.Feed.ID); err != nil {
			return err
		}
	}
	number := 0
	return eachPart(ctx, c, func(part []byte) error {
		err := table.addPart(ctx, tx, c.Feed.ID, c.Run, number, part)
		number++
		return err
	})
}

// storedParts reads one part at a time, so that no transaction is open while a receiver takes its time.
func storedParts(ctx context.Context, table changesTable, run int64) parts {
	return func(from int, visit func([]byte) error) error {
		for number := from; ; number++ {
			part, more, err := table.part(ctx, run, number)
			if err != nil {
				return fmt.Errorf("cannot read the changes of run %d: %w", run, err)
			}
			if err := visit(part); err != nil {
				return err
			}
			if !more {
				return nil
			}
		}
	}
}
