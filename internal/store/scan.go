package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
)

// Count returns the number of rows.
func (f *Feed) Count(ctx context.Context) (n int, err error) {
	if f.q != nil {
		err = f.q.QueryRowContext(ctx, `SELECT count(*) FROM flyo_rows WHERE feed_id = $1`, f.ID).Scan(&n)
	}
	return n, f.store.failed(err)
}

// Size returns the number of rows, and the bytes of their ids and data with a little for each row.
func (f *Feed) Size(ctx context.Context) (rows int, bytes int64, err error) {
	const query = `SELECT count(*), coalesce(sum(octet_length(source_id) + octet_length(%s) + 32), 0) FROM flyo_rows WHERE feed_id = $1`
	data := "data" // SQLite knows its length without reading it
	if f.store.IsPostgres() {
		data = "data::text"
	}
	if f.q != nil {
		err = f.q.QueryRowContext(ctx, fmt.Sprintf(query, data), f.ID).Scan(&rows, &bytes)
	}
	return rows, bytes, f.store.failed(err)
}

// Each visits the rows in byte order of source_id. The slices are reused.
func (f *Feed) Each(ctx context.Context, visit func(id, data []byte) error) error {
	return f.scan(ctx, "data", "", math.MaxInt, func(id, data []byte, _ int64) error { return visit(id, data) })
}

// IDs visits the ids behind one, in that order.
func (f *Feed) IDs(ctx context.Context, after string, visit func(id []byte) error) error {
	return f.scan(ctx, "NULL", after, math.MaxInt, func(id, _ []byte, _ int64) error { return visit(id) })
}

func (f *Feed) scan(ctx context.Context, column, after string, limit int, visit func(id, data []byte, mapping int64) error) error {
	if f.q == nil {
		return nil
	}
	var id, data sql.RawBytes
	var mapping int64
	var theirs error
	if f.hasHistory() {
		column += ", mapping_number"
	} else {
		column += ", 0"
	}
	query := fmt.Sprintf(`SELECT source_id, %s FROM flyo_rows WHERE feed_id = $1 AND %s > $2 ORDER BY %[2]s LIMIT $3`, column, f.store.keyColumn())
	err := Each(f.q.QueryContext(ctx, query, f.ID, f.store.key(after), limit))(func(rows *sql.Rows) error {
		if err := rows.Scan(&id, &data, &mapping); err != nil {
			return err
		}
		theirs = visit(f.store.readID(id), data, mapping)
		return theirs
	})
	if theirs != nil {
		return theirs
	}
	return f.store.failed(err)
}
