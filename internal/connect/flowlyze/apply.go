package flowlyze

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/connect/push"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
)

// receipts returns the results of those of the messages that have succeeded before.
func (a *Adapter) receipts(ctx context.Context, fingerprints []any) (map[string]result, error) {
	known := map[string]result{}
	query, expired := fmt.Sprintf(`SELECT fingerprint, received_at, result FROM flyo_receipts WHERE feed_id = %d AND fingerprint {keys}`, a.feed), oldest()
	return known, a.target.Store.Find(ctx, a.target.Store.DB(), query, fingerprints, func(rows *sql.Rows) error {
		var fingerprint, received string
		var stored []byte
		var r result
		err := cmp.Or(rows.Scan(&fingerprint, &received, &stored), json.Unmarshal(stored, &r))
		if received > expired {
			known[fingerprint] = r
		}
		return err
	})
}

func (a *Adapter) apply(ctx context.Context, id int64, messages []message) error {
	fingerprints, keys := make([]string, len(messages)), make([]any, len(messages))
	for i, m := range messages {
		fingerprints[i] = m.fingerprint()
		keys[i] = fingerprints[i]
	}
	known, err := a.receipts(ctx, keys)
	if err != nil {
		return err
	}
	results, fresh, err := a.sort(messages, func(i int) (result, bool) { r, ok := known[fingerprints[i]]; return r, ok })
	if err != nil {
		return err
	}
	rows := make([]push.Row, len(fresh))
	for k, i := range fresh {
		rows[k].JSON = messages[i].Msg
	}

	err = a.target.Apply(ctx, "flowlyze", rows, func(tx *sql.Tx, outcomes []importer.Outcome) error {
		var receipts []any
		now := store.Stamp(time.Now())
		for k, outcome := range outcomes {
			r := &results[fresh[k]]
			if r.Date, r.Meta = now, (meta{SourceID: outcome.SourceID, Action: outcome.Action}); outcome.Action == "" {
				r.Status, r.Meta = "error", meta{Findings: outcome.Findings}
			} else if receipt, err := jsonx.Marshal(r); err != nil {
				return err
			} else if _, twice := known[fingerprints[fresh[k]]]; !twice {
				known[fingerprints[fresh[k]]], receipts = *r, append(receipts, a.feed, fingerprints[fresh[k]], now, string(receipt))
			}
		}
		if err := a.target.Store.Many(ctx, tx, `INSERT INTO flyo_receipts (feed_id, fingerprint, received_at, result) VALUES {list}
			ON CONFLICT (feed_id, fingerprint) DO UPDATE SET received_at = excluded.received_at, result = excluded.result`, 4, receipts, nil); err != nil {
			return err
		}
		return finish(ctx, tx, id, results)
	})
	veto, vetoed := errors.AsType[store.Veto](err)
	if !vetoed {
		return err
	}
	// Flowlyze has its own policy for failed messages, and the batches behind this one should not wait.
	for _, i := range fresh {
		results[i].Status, results[i].Meta = "error", meta{Error: veto.Error()}
	}
	return a.target.Store.Transact(ctx, func(tx *sql.Tx) error { return finish(ctx, tx, id, results) })
}

// sort answers the messages that are not to be applied, and lists the others.
func (a *Adapter) sort(messages []message, earlier func(i int) (result, bool)) (results []result, fresh []int, err error) {
	identify, err := a.target.Identifier()
	if err != nil {
		return nil, nil, err
	}
	// A message that failed the first time must not now overwrite a later one of its batch that did not.
	overtaken := map[string]bool{}
	results, now := make([]result, len(messages)), store.Stamp(time.Now())
	for i, m := range slices.Backward(messages) {
		results[i] = result{ID: m.ID, Status: "success", Date: now}
		switch r, redelivered := earlier(i); {
		case redelivered:
			results[i], overtaken[r.Meta.SourceID] = r, true
		case m.Skip:
		case len(overtaken) > 0 && overtaken[identify(m.Msg)]:
			results[i].Meta = meta{SourceID: identify(m.Msg), Action: importer.Unchanged}
		default:
			fresh = append(fresh, i)
		}
	}
	slices.Reverse(fresh)
	return results, fresh, nil
}

func finish(ctx context.Context, tx *sql.Tx, id int64, results []result) error {
	text, err := jsonx.Marshal(results)
	if err != nil {
		return err
	}
	return store.One(tx.ExecContext(ctx, `UPDATE flyo_batches SET pending = false, messages = NULL, results = $1 WHERE id = $2 AND pending`, string(text), id))
}
