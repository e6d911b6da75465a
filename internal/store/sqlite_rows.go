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

// From this many rows on, a load is worth two changes of the journal mode.
const bulkRows = 5000

// loading leaves the write-ahead log for a large load into an empty store: the log
// would write every page twice, and a rollback journal holds no new page. SQLite
// refuses that while anyone else has the store open, and then the log stays.
func (*sqlite) loading(ctx context.Context, db *sql.DB, conn *sql.Conn, writes int) func() {
	var filled bool
	if writes < bulkRows || conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM flyo_rows)`).Scan(&filled) != nil || filled {
		return func() {}
	}
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(sqliteConnections)
	_, _ = conn.ExecContext(ctx, `PRAGMA journal_mode = DELETE`)
	return func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), useLog) } // or else the next writer does
}

// write goes in key order, so each page of the table is touched once.
func (*sqlite) write(ctx context.Context, _ *sql.Conn, tx *sql.Tx, by author, changes *importer.Changeset) error {
	// A context that can end costs a goroutine for each statement. The transaction watches it anyway.
	ctx = context.WithoutCancel(ctx)
	const into = ` INTO flyo_rows (feed_id, mapping_number, inserted_run, source_id, digest, data, delta_only) VALUES `
	const keepingItsRun = ` ON CONFLICT DO UPDATE SET
		mapping_number = excluded.mapping_number, digest = excluded.digest, data = excluded.data, delta_only = excluded.delta_only`
	row := fmt.Sprintf(`(%d, %d, %d, CAST(? AS TEXT), ?, CAST(? AS TEXT), ?)`, by.feed, by.mapping, by.run)
	remove := fmt.Sprintf(`DELETE FROM flyo_rows WHERE feed_id = %d AND source_id IN (`, by.feed)
	batches := map[importer.Action]*sqliteBatch{
		// A statement that may be undone alone copies every page that it changes to a journal. OR FAIL cannot be.
		importer.Insert: {head: `INSERT OR FAIL` + into, row: row},
		importer.Update: {head: `INSERT OR FAIL` + into, row: row, tail: keepingItsRun},
		importer.Delete: {head: remove, row: `CAST(? AS TEXT)`, tail: `)`},
	}
	batches[importer.Unchanged] = batches[importer.Update]
	err := changes.Each(func(w importer.Write) error {
		b := batches[w.Action]
		b.bind(w.ID)
		if w.Action != importer.Delete {
			b.bind(w.Digest[:])
			b.bind(w.Data)
			b.args = append(b.args, w.DeltaOnly)
		}
		b.rows++
		if b.rows < batchRows && len(b.bytes) < batchBytes {
			return nil
		}
		return b.flush(ctx, tx)
	})
	for _, action := range []importer.Action{importer.Insert, importer.Update, importer.Delete} {
		if err == nil {
			err = batches[action].flush(ctx, tx)
		}
	}
	return err
}

type sqliteBatch struct {
	head, row, tail string
	full            *sql.Stmt // for batchRows rows; the transaction closes it
	args            []any
	bytes           []byte // what args point into: as strings, every row would be garbage
	rows            int
}

func (b *sqliteBatch) bind(value []byte) {
	b.bytes = append(b.bytes, value...)
	b.args = append(b.args, b.bytes[len(b.bytes)-len(value):])
}

func (b *sqliteBatch) flush(ctx context.Context, tx *sql.Tx) (err error) {
	query := func() string { return b.head + strings.Repeat(","+b.row, b.rows)[1:] + b.tail }
	if b.rows == batchRows && b.full == nil {
		if b.full, err = tx.PrepareContext(ctx, query()); err != nil {
			return err
		}
	}
	if b.rows == batchRows {
		_, err = b.full.ExecContext(ctx, b.args...)
	} else if b.rows > 0 {
		_, err = tx.ExecContext(ctx, query(), b.args...)
	}
	b.args, b.bytes, b.rows = b.args[:0], b.bytes[:0], 0
	return err
}
