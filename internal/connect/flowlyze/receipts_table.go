package flowlyze

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
)

// receiptsTable owns flyo_receipts: the result of each message of one feed that has
// succeeded, which is the answer if it comes again. Times are those of [store.Stamp].
type receiptsTable struct {
	store *store.Store
	feed  int64
}

type receipt struct {
	fingerprint string
	result      result
}

// find returns results by fingerprint, but for those that deleteExpired would delete.
func (t receiptsTable) find(ctx context.Context, fingerprints []string, cutoff string) (map[string]result, error) {
	query := fmt.Sprintf(`SELECT fingerprint, received_at, result FROM flyo_receipts
		WHERE feed_id = %d AND fingerprint {keys}`, t.feed)
	keys := make([]any, len(fingerprints))
	for i, fingerprint := range fingerprints {
		keys[i] = fingerprint
	}
	found := map[string]result{}
	err := t.store.Find(ctx, t.store.DB(), query, keys, func(rows *sql.Rows) error {
		var fingerprint, receivedAt string
		var stored []byte
		if err := rows.Scan(&fingerprint, &receivedAt, &stored); err != nil {
			return err
		}
		var r result
		if err := json.Unmarshal(stored, &r); err != nil {
			return err
		}
		if receivedAt > cutoff {
			found[fingerprint] = r
		}
		return nil
	})
	return found, err
}

// put replaces an expired receipt that is still there. No two of the receipts may have the same fingerprint.
func (t receiptsTable) put(ctx context.Context, tx *sql.Tx, receipts []receipt, now string) error {
	const statement = `INSERT INTO flyo_receipts (feed_id, fingerprint, received_at, result) VALUES {list}
		ON CONFLICT (feed_id, fingerprint) DO UPDATE SET received_at = excluded.received_at, result = excluded.result`
	var values []any
	for _, r := range receipts {
		encoded, err := jsonx.Marshal(r.result)
		if err != nil {
			return err
		}
		values = append(values, t.feed, r.fingerprint, now, string(encoded))
	}
	return t.store.Many(ctx, tx, statement, 4, values, nil)
}

func (t receiptsTable) deleteExpired(ctx context.Context, cutoff string) error {
	const statement = `DELETE FROM flyo_receipts WHERE feed_id = $1 AND received_at <= $2`
	return t.store.Exec(ctx, statement, t.feed, cutoff)
}
