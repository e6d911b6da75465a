package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
)

// A Feed reads one feed's rows. It is an [importer.Store] that refuses to write.
type Feed struct {
	store *Store
	q     querier // nil if the store does not have the feed
	id    int64
}

// View calls read with the feed as it is now, whatever is imported meanwhile.
func (s *Store) View(ctx context.Context, name string, read func(*Feed) error) error {
	if s.db == nil {
		return read(&Feed{store: s})
	}
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return s.failed(err)
	}
	defer func() { _ = tx.Rollback() }()
	feed := &Feed{store: s, q: tx}
	if err := tx.QueryRowContext(ctx, `SELECT id FROM flyo_feeds WHERE name = $1`, name).Scan(&feed.id); errors.Is(err, sql.ErrNoRows) {
		feed.q = nil
	} else if err != nil {
		return s.failed(err)
	}
	return read(feed)
}

// Mapping implements [importer.Store].
func (f *Feed) Mapping(ctx context.Context) (*importer.MappingSummary, error) {
	var data []byte
	var mapping *importer.MappingSummary
	if f.q == nil {
		return mapping, nil
	}
	err := f.q.QueryRowContext(ctx, `SELECT mapping FROM flyo_feeds WHERE id = $1`, f.id).Scan(&data)
	if err == nil && data != nil {
		err = json.Unmarshal(data, &mapping)
	}
	return mapping, f.store.failed(err)
}

// Index implements [importer.Store].
func (f *Feed) Index(ctx context.Context, visit func(id []byte, digest importer.Digest)) error {
	if f.q == nil {
		return nil
	}
	return f.store.failed(f.store.index(ctx, f.q, f.id, visit))
}

// Rows implements [importer.Store].
func (f *Feed) Rows(ctx context.Context, ids []string) (map[string]json.RawMessage, error) {
	found := map[string]json.RawMessage{}
	if f.q == nil {
		return found, nil
	}
	for batch := range slices.Chunk(ids, 200) {
		args, marks := []any{f.id}, make([]string, len(batch))
		for i, id := range batch {
			args, marks[i] = append(args, f.store.key(id)), "$"+strconv.Itoa(i+2)
		}
		query := fmt.Sprintf(`SELECT source_id, data FROM flyo_rows WHERE feed_id = $1 AND %s IN (%s)`, f.store.keyColumn(), strings.Join(marks, ","))
		err := each(f.q.QueryContext(ctx, query, args...))(func(rows *sql.Rows) error {
			var id, data []byte
			err := rows.Scan(&id, &data)
			found[string(f.store.readID(id))] = data
			return err
		})
		if err != nil {
			return nil, f.store.failed(err)
		}
	}
	return found, nil
}

// Apply implements [importer.Store].
func (f *Feed) Apply(context.Context, *importer.Changeset) error {
	return f.store.failed(errors.New("it was opened for reading"))
}

// Each visits the rows in byte order of source_id. The slices are reused.
func (f *Feed) Each(ctx context.Context, visit func(id, data []byte) error) error {
	if f.q == nil {
		return nil
	}
	var id, data sql.RawBytes
	var theirs error
	err := each(f.q.QueryContext(ctx, `SELECT source_id, data FROM flyo_rows WHERE feed_id = $1 ORDER BY `+f.store.keyColumn(), f.id))(func(rows *sql.Rows) error {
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
