package flowlyze

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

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
	messages, messagesErr := jsonv2.Marshal(p.Messages, lenient)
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

// progress answers for all that came under that id. Of a message that came twice the later result counts.
func (a *Adapter) progress(ctx context.Context, requestID string) ([]byte, error) {
	all, position, found := []result{}, map[string]int{}, false
	err := store.Each(a.target.Store.DB().QueryContext(ctx, `SELECT results FROM flyo_batches
		WHERE feed_id = $1 AND request_hash = $2 AND (pending OR received_at > $3) ORDER BY id`, a.feed, hash([]byte(requestID)), oldest()))(func(rows *sql.Rows) error {
		var stored []byte
		var results []result
		err := cmp.Or(rows.Scan(&stored), json.Unmarshal(stored, &results))
		for _, r := range results {
			if i, again := position[r.ID]; again {
				all[i] = r
			} else {
				position[r.ID], all = len(all), append(all, r)
			}
		}
		found = true
		return err
	})
	if err != nil || !found {
		return nil, cmp.Or(err, sql.ErrNoRows)
	}
	return jsonx.Marshal(all)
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
		if err = cmp.Or(err, decode(stored, &messages)); err == nil {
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
