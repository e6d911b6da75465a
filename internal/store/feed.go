package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/flyo-import/flyo-import/importer"
)

// A Feed reads one feed's rows. It is an [importer.Tracker] that refuses to write.
type Feed struct {
	ID    int64 // its key in the other tables; 0 if the store does not have the feed
	store *Store
	q     Querier // nil likewise
}

// View calls read with the feed as it is now, whatever is imported meanwhile.
func (s *Store) View(ctx context.Context, name string, read func(*Feed) error) error {
	if s.db == nil {
		return read(&Feed{store: s})
	}
	err := s.view(ctx, name, read)
	return cmp.Or(s.failed(s.checkReads()), err)
}

func (s *Store) view(ctx context.Context, name string, read func(*Feed) error) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return s.failed(err)
	}
	defer func() { _ = tx.Rollback() }()
	feed := &Feed{store: s, q: tx}
	if err := tx.QueryRowContext(ctx, `SELECT id FROM flyo_feeds WHERE name = $1`, name).Scan(&feed.ID); errors.Is(err, sql.ErrNoRows) {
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
	err := f.q.QueryRowContext(ctx, `SELECT mapping FROM flyo_feeds WHERE id = $1`, f.ID).Scan(&data)
	if err == nil && data != nil {
		err = json.Unmarshal(data, &mapping)
	}
	return mapping, f.store.failed(err)
}

// Index implements [importer.Store].
func (f *Feed) Index(ctx context.Context, visit func(id []byte, digest importer.Digest, deltaOnly bool)) error {
	if f.q == nil {
		return nil
	}
	return f.store.failed(f.store.index(ctx, f.q, f.ID, visit))
}

// Rows implements [importer.Store].
func (f *Feed) Rows(ctx context.Context, ids []string) (map[string]importer.Row, error) {
	found := map[string]importer.Row{}
	if f.q == nil {
		return found, nil
	}
	query := fmt.Sprintf(`SELECT source_id, data, delta_only FROM flyo_rows WHERE feed_id = %d AND %s {keys}`, f.ID, f.store.keyColumn())
	return found, f.store.Find(ctx, f.q, query, f.keys(ids), func(rows *sql.Rows) error {
		var id, data []byte
		var deltaOnly bool
		err := rows.Scan(&id, &data, &deltaOnly)
		found[string(f.store.readID(id))] = importer.Row{Data: data, DeltaOnly: deltaOnly}
		return err
	})
}

func (f *Feed) keys(ids []string) []any {
	keys := make([]any, len(ids))
	for i, id := range ids {
		keys[i] = f.store.key(id)
	}
	return keys
}

// Mark returns how far the feed's source was imported, in the source's own terms, or nothing.
func (f *Feed) Mark(ctx context.Context) (mark string, err error) {
	if f.q != nil {
		err = f.q.QueryRowContext(ctx, `SELECT coalesce(mark, '') FROM flyo_feeds WHERE id = $1`, f.ID).Scan(&mark)
	}
	return mark, f.store.failed(err)
}

// Apply implements [importer.Store].
func (f *Feed) Apply(context.Context, *importer.Changeset) error {
	return f.store.failed(errors.New("it was opened for reading"))
}
