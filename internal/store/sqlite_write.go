package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
)

// A statement takes this many rows, or fewer if they are large.
const (
	batchRows  = 64
	batchBytes = 1 << 20
)

// write goes in key order, so each page of the table is touched once.
func (*sqlite) write(ctx context.Context, _ *sql.Conn, tx *sql.Tx, feed int64, changes *importer.Changeset) error {
	upsert := func(rows int) string {
		values := strings.Repeat(fmt.Sprintf(",(%d,?,?,?)", feed), rows)[1:]
		return `INSERT OR REPLACE INTO flyo_rows (feed_id, source_id, digest, data) VALUES ` + values
	}
	full, err := tx.PrepareContext(ctx, upsert(batchRows))
	if err != nil {
		return err
	}
	defer func() { _ = full.Close() }()
	remove, err := tx.PrepareContext(ctx, `DELETE FROM flyo_rows WHERE feed_id = ? AND source_id = ?`)
	if err != nil {
		return err
	}
	defer func() { _ = remove.Close() }()

	// A context that can end costs a goroutine for each statement. The transaction watches it anyway.
	ctx = context.WithoutCancel(ctx)
	var args []any
	size := 0
	flush := func() (err error) {
		if rows := len(args) / 3; rows == batchRows {
			_, err = full.ExecContext(ctx, args...)
		} else if rows > 0 {
			_, err = tx.ExecContext(ctx, upsert(rows), args...)
		}
		args, size = args[:0], 0
		return err
	}
	err = changes.Each(func(w importer.Write) error {
		if w.Action == importer.Delete {
			_, err := remove.ExecContext(ctx, feed, string(w.ID))
			return err
		}
		args, size = append(args, string(w.ID), w.Digest[:], string(w.Data)), size+len(w.Data)
		if len(args) < 3*batchRows && size < batchBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
