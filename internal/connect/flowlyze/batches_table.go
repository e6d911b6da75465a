package flowlyze

import (
	"context"
	"database/sql"
	"errors"

	"github.com/flyo-import/flyo-import/internal/store"
)

// batchesTable owns flyo_batches: the batches that one feed has accepted, in their order.
// A batch has its messages only while it is pending. Times are those of [store.Stamp].
type batchesTable struct {
	store *store.Store
	feed  int64
}

// add enters a pending batch. results are the answer for its messages until it is finished.
func (t batchesTable) add(ctx context.Context, tx *sql.Tx, requestHash, now string, messages, results []byte) (int64, error) {
	const statement = `INSERT INTO flyo_batches (feed_id, request_hash, received_at, pending, results, messages)
		VALUES ($1, $2, $3, true, $4, $5) RETURNING id`
	var id int64
	err := tx.QueryRowContext(ctx, statement, t.feed, requestHash, now, string(results), messages).Scan(&id)
	return id, err
}

// A pendingBatch has been accepted and not applied.
type pendingBatch struct {
	id       int64
	messages []byte
}

func (t batchesTable) oldestPending(ctx context.Context) (b pendingBatch, found bool, err error) {
	const query = `SELECT id, messages FROM flyo_batches WHERE feed_id = $1 AND pending ORDER BY id LIMIT 1`
	err = t.store.DB().QueryRowContext(ctx, query, t.feed).Scan(&b.id, &b.messages)
	if errors.Is(err, sql.ErrNoRows) {
		return b, false, nil
	}
	return b, err == nil, err
}

// finish fails if the batch is finished already.
func (batchesTable) finish(ctx context.Context, tx *sql.Tx, id int64, results []byte) error {
	const statement = `UPDATE flyo_batches SET pending = false, messages = NULL, results = $1 WHERE id = $2 AND pending`
	return store.One(tx.ExecContext(ctx, statement, string(results), id))
}

// finalResults returns nil while the batch is pending, or cannot be read.
func (t batchesTable) finalResults(ctx context.Context, id int64) []byte {
	const query = `SELECT results FROM flyo_batches WHERE id = $1 AND NOT pending`
	var results []byte
	_ = t.store.DB().QueryRowContext(ctx, query, id).Scan(&results)
	return results
}

// eachResults visits the results of a request's batches, oldest first, but for those that deleteExpired would delete.
func (t batchesTable) eachResults(ctx context.Context, requestHash, cutoff string, visit func(results []byte) error) error {
	const query = `SELECT results FROM flyo_batches
		WHERE feed_id = $1 AND request_hash = $2 AND (pending OR received_at > $3) ORDER BY id`
	eachRow := store.Each(t.store.DB().QueryContext(ctx, query, t.feed, requestHash, cutoff))
	return eachRow(func(rows *sql.Rows) error {
		var results []byte
		if err := rows.Scan(&results); err != nil {
			return err
		}
		return visit(results)
	})
}

func (t batchesTable) deleteExpired(ctx context.Context, cutoff string) error {
	const statement = `DELETE FROM flyo_batches WHERE feed_id = $1 AND NOT pending AND received_at <= $2`
	_, err := t.store.DB().ExecContext(ctx, statement, t.feed, cutoff)
	return err
}
