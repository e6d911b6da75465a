package datahub

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/flyo-import/flyo-import/internal/store"
)

// find returns the source_id that a pair stands for, or nothing.
func (a *Adapter) find(ctx context.Context, p pair) (id string, err error) {
	if string(p.System) == a.config.System {
		return string(p.ID), nil
	}
	err = a.store.DB().QueryRowContext(ctx, `SELECT source_id FROM flyo_foreign_ids WHERE feed_id = $1 AND system = $2 AND foreign_id = $3`,
		a.feed, string(p.System), string(p.ID)).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return id, err
}

func (a *Adapter) pairsOf(ctx context.Context, q store.Querier, ids []any) (map[string][]pair, error) {
	pairs := map[string][]pair{}
	query := fmt.Sprintf(`SELECT source_id, system, foreign_id FROM flyo_foreign_ids WHERE feed_id = %d AND source_id {keys}
		ORDER BY source_id, system, foreign_id`, a.feed)
	return pairs, a.store.Find(ctx, q, query, ids, func(rows *sql.Rows) error {
		var id string
		var p pair
		err := rows.Scan(&id, &p.System, &p.ID)
		pairs[id] = append(pairs[id], p)
		return err
	})
}

func (a *Adapter) remember(ctx context.Context, q store.Querier, id string, pairs []pair) error {
	var values []any
	for _, p := range pairs {
		if string(p.System) != a.config.System {
			values = append(values, a.feed, string(p.System), string(p.ID), id)
		}
	}
	return a.store.Many(ctx, q, `INSERT INTO flyo_foreign_ids (feed_id, system, foreign_id, source_id) VALUES {list} ON CONFLICT DO NOTHING`, 4, values, nil)
}

// forget frees the pairs of deleted records, so that they may name new ones.
func (a *Adapter) forget(ctx context.Context, q store.Querier, ids []any) error {
	return a.store.Many(ctx, q, fmt.Sprintf(`DELETE FROM flyo_foreign_ids WHERE feed_id = %d AND source_id IN ({list})`, a.feed), 1, ids, nil)
}
