package datahub

import (
	"context"
	"database/sql"
	"errors"

	"github.com/flyo-import/flyo-import/internal/store"
)

// outboxTable owns flyo_outbox: the envelopes of one feed that the hub has not taken yet.
type outboxTable struct {
	store *store.Store
	feed  int64
}

// An outgoing is one row of the outbox.
type outgoing struct {
	id   int64
	body []byte
}

func (t outboxTable) add(ctx context.Context, tx *sql.Tx, bodies []string) error {
	var values []any
	for _, body := range bodies {
		values = append(values, t.feed, body)
	}
	return t.store.Many(ctx, tx, `INSERT INTO flyo_outbox (feed_id, envelope) VALUES {list}`, 2, values, nil)
}

func (t outboxTable) oldest(ctx context.Context) (m outgoing, found bool, err error) {
	const query = `SELECT id, envelope FROM flyo_outbox WHERE feed_id = $1 ORDER BY id LIMIT 1`
	err = t.store.DB().QueryRowContext(ctx, query, t.feed).Scan(&m.id, &m.body)
	if errors.Is(err, sql.ErrNoRows) {
		return m, false, nil
	}
	return m, err == nil, err
}

func (t outboxTable) delete(ctx context.Context, id int64) error {
	_, err := t.store.DB().ExecContext(ctx, `DELETE FROM flyo_outbox WHERE id = $1`, id)
	return err
}
