package flowlyze

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/connect/push"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/validate"
)

const (
	jobName = "flyo:flowlyze"
	keep    = 30 * 24 * time.Hour
)

// An Adapter is the handler of one feed.
type Adapter struct {
	config *config.Flowlyze
	target push.Target
	queue  *jobs.Queue
	feed   int64
	swept  time.Time
}

// Add lists a feed, and gives its queue the handler that applies the batches.
func (d *Directory) Add(ctx context.Context, c *config.Flowlyze, target push.Target, queue *jobs.Queue) (err error) {
	a := &Adapter{config: c, target: target, queue: queue}
	d.adapters[target.Options.Feed] = a
	queue.Handle(jobName, jobs.Handler{Work: a.drain, Delay: 2 * time.Second, ServeOnly: true})
	a.feed, err = target.Store.FeedID(ctx, target.Options.Feed)
	return err
}

type result struct {
	ID     string `json:"msgId"`
	Status string `json:"status"`
	Date   string `json:"date"`
	Meta   meta   `json:"meta"`
}

type meta struct {
	SourceID string             `json:"source_id,omitempty"`
	Action   importer.Action    `json:"action,omitempty"`
	Findings []validate.Finding `json:"findings,omitempty"`
	Error    string             `json:"error,omitempty"`
}

func hash(parts ...[]byte) string {
	sum := sha256.Sum256(slices.Concat(parts...))
	return hex.EncodeToString(sum[:16])
}

// fingerprint takes in the content, since a msgId is unique only within its batch.
func (m message) fingerprint() string {
	if !jsonx.Valid(m.Msg) {
		return "" // it never succeeds
	}
	return hash(jsonx.Quote(m.ID), jsonx.AppendCanonical(nil, m.Msg))
}

func oldest() string { return store.Stamp(time.Now().Add(-keep)) }

func (a *Adapter) accept(ctx context.Context, p *payload) (id int64, waiting []byte, err error) {
	now, results := store.Stamp(time.Now()), make([]result, len(p.Messages))
	for i, m := range p.Messages {
		results[i] = result{ID: m.ID, Status: "in_progress", Date: now}
	}
	messages, messagesErr := jsonx.Marshal(p.Messages)
	waiting, err = jsonx.Marshal(results)
	if err = cmp.Or(err, messagesErr); err != nil {
		return 0, nil, err
	}
	err = a.target.Store.Transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, `INSERT INTO flyo_batches (feed_id, request_hash, received_at, pending, results, messages)
			VALUES ($1, $2, $3, true, $4, $5) RETURNING id`, a.feed, hash([]byte(p.RequestID)), now, string(waiting), messages).Scan(&id); err != nil {
			return err
		}
		return a.queue.Wake(ctx, tx, jobName)
	})
	return id, waiting, err
}

// progress answers for the last batch that came under that id.
func (a *Adapter) progress(ctx context.Context, requestID string) (results []byte, err error) {
	err = a.target.Store.DB().QueryRowContext(ctx, `SELECT results FROM flyo_batches
		WHERE feed_id = $1 AND request_hash = $2 AND (pending OR received_at > $3) ORDER BY id DESC LIMIT 1`, a.feed, hash([]byte(requestID)), oldest()).Scan(&results)
	return results, err
}

// finished returns nil while that is not known.
func (a *Adapter) finished(ctx context.Context, id int64) (results []byte) {
	_ = a.target.Store.DB().QueryRowContext(ctx, `SELECT results FROM flyo_batches WHERE id = $1 AND NOT pending`, id).Scan(&results)
	return results
}

func (a *Adapter) drain(ctx context.Context, _ *jobs.Attempt) (string, error) {
	db, applied := a.target.Store.DB(), 0
	for ; ; applied++ {
		var id int64
		var stored []byte
		var messages []message
		err := db.QueryRowContext(ctx, `SELECT id, messages FROM flyo_batches WHERE feed_id = $1 AND pending ORDER BY id LIMIT 1`, a.feed).Scan(&id, &stored)
		if errors.Is(err, sql.ErrNoRows) {
			break
		}
		if err = cmp.Or(err, json.Unmarshal(stored, &messages)); err == nil {
			err = a.apply(ctx, id, messages)
		}
		if err != nil {
			return "", err
		}
	}
	if time.Since(a.swept) > time.Hour {
		_, batchesErr := db.ExecContext(ctx, `DELETE FROM flyo_batches WHERE feed_id = $1 AND NOT pending AND received_at <= $2`, a.feed, oldest())
		_, receiptsErr := db.ExecContext(ctx, `DELETE FROM flyo_receipts WHERE feed_id = $1 AND received_at <= $2`, a.feed, oldest())
		if err := cmp.Or(batchesErr, receiptsErr); err != nil {
			return "", err
		}
		a.swept = time.Now()
	}
	return jobs.Did("applied", applied, "batch", "batches"), nil
}

// receipts returns the results of those of the messages that have succeeded before.
func (a *Adapter) receipts(ctx context.Context, fingerprints []any) (map[string]result, error) {
	known := map[string]result{}
	query := fmt.Sprintf(`SELECT fingerprint, result FROM flyo_receipts WHERE feed_id = %d AND received_at > '%s' AND fingerprint IN ({list})`, a.feed, oldest())
	return known, a.target.Store.Many(ctx, a.target.Store.DB(), query, 1, fingerprints, func(rows *sql.Rows) error {
		var fingerprint string
		var stored []byte
		var r result
		err := cmp.Or(rows.Scan(&fingerprint, &stored), json.Unmarshal(stored, &r))
		known[fingerprint] = r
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
	results := make([]result, len(messages))
	var rows []push.Row
	var fresh []int
	for i, m := range messages {
		earlier, redelivered := known[fingerprints[i]]
		if results[i] = (result{ID: m.ID, Status: "success", Date: store.Stamp(time.Now())}); redelivered {
			results[i] = earlier
		} else if !m.Skip {
			rows, fresh = append(rows, push.Row{JSON: m.Msg}), append(fresh, i)
		}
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

func finish(ctx context.Context, tx *sql.Tx, id int64, results []result) error {
	text, err := jsonx.Marshal(results)
	if err != nil {
		return err
	}
	return store.One(tx.ExecContext(ctx, `UPDATE flyo_batches SET pending = false, messages = NULL, results = $1 WHERE id = $2 AND pending`, string(text), id))
}
