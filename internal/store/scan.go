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

// Each visits the rows in byte order of source_id. The slices are reused.
func (f *Feed) Each(ctx context.Context, visit func(id, data []byte) error) error {
	return f.Page(ctx, "", math.MaxInt, visit)
}

// Page is Each for at most limit rows behind the id after.
func (f *Feed) Page(ctx context.Context, after string, limit int, visit func(id, data []byte) error) error {
	return f.scan(ctx, "data", after, 0, limit, visit)
}

// IDs is Page without the rows' data.
func (f *Feed) IDs(ctx context.Context, after string, visit func(id []byte) error) error {
	return f.scan(ctx, "NULL", after, 0, math.MaxInt, func(id, _ []byte) error { return visit(id) })
}

// PageEnd returns the last id of that page if more rows follow it, and else nothing.
func (f *Feed) PageEnd(ctx context.Context, after string, limit int) (string, error) {
	var ids []string
	err := f.scan(ctx, "NULL", after, limit-1, 2, func(id, _ []byte) error {
		ids = append(ids, string(id))
		return nil
	})
	if len(ids) < 2 {
		return "", err
	}
	return ids[0], err
}

func (f *Feed) scan(ctx context.Context, column, after string, skip, limit int, visit func(id, data []byte) error) error {
	if f.q == nil {
		return nil
	}
	var id, data sql.RawBytes
	var theirs error
	query := fmt.Sprintf(`SELECT source_id, %s FROM flyo_rows WHERE feed_id = $1 AND %s > $2 ORDER BY %[2]s LIMIT $3 OFFSET $4`, column, f.store.keyColumn())
	err := Each(f.q.QueryContext(ctx, query, f.ID, f.store.key(after), limit, skip))(func(rows *sql.Rows) error {
		if err := rows.Scan(&id, &data); err != nil {
			return err
		}
		theirs = visit(f.store.readID(id), data)
		return theirs
	})
	if theirs != nil {
		return theirs
	}
	return f.store.failed(err)
}
