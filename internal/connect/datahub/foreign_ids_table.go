package datahub

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/flyo-import/flyo-import/internal/store"
)

// foreignIDsTable owns flyo_foreign_ids: what other systems call the records of one feed.
type foreignIDsTable struct {
	store *store.Store
	feed  int64
}

// find returns the source_id that a pair stands for, or nothing.
func (t foreignIDsTable) find(ctx context.Context, p pair) (string, error) {
	const query = `SELECT source_id FROM flyo_foreign_ids WHERE feed_id = $1 AND system = $2 AND foreign_id = $3`
	var sourceID string
	err := t.store.DB().QueryRowContext(ctx, query, t.feed, string(p.System), string(p.ID)).Scan(&sourceID)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return sourceID, err
}

// pairsOf returns the pairs of some records, by source_id.
func (t foreignIDsTable) pairsOf(ctx context.Context, tx *sql.Tx, sourceIDs []string) (map[string][]pair, error) {
	query := fmt.Sprintf(`SELECT source_id, system, foreign_id FROM flyo_foreign_ids WHERE feed_id = %d AND source_id {keys}
		ORDER BY source_id, system, foreign_id`, t.feed)
	pairs := map[string][]pair{}
	err := t.store.Find(ctx, tx, query, parameters(sourceIDs), func(rows *sql.Rows) error {
		var sourceID string
		var p pair
		err := rows.Scan(&sourceID, &p.System, &p.ID)
		pairs[sourceID] = append(pairs[sourceID], p)
		return err
	})
	return pairs, err
}

// remember gives pairs to a record. A pair that names a record already keeps that one.
func (t foreignIDsTable) remember(ctx context.Context, tx *sql.Tx, sourceID string, pairs []pair) error {
	const statement = `INSERT INTO flyo_foreign_ids (feed_id, system, foreign_id, source_id) VALUES {list} ON CONFLICT DO NOTHING`
	var values []any
	for _, p := range pairs {
		values = append(values, t.feed, string(p.System), string(p.ID), sourceID)
	}
	return t.store.Many(ctx, tx, statement, 4, values, nil)
}

// forget frees the pairs of deleted records, so that they may name new ones.
func (t foreignIDsTable) forget(ctx context.Context, tx *sql.Tx, sourceIDs []string) error {
	condition := fmt.Sprintf("feed_id = %d AND source_id {keys}", t.feed)
	return t.store.Delete(ctx, tx, "flyo_foreign_ids", condition, parameters(sourceIDs))
}

func parameters(sourceIDs []string) []any {
	values := make([]any, len(sourceIDs))
	for i, id := range sourceIDs {
		values[i] = id
	}
	return values
}
