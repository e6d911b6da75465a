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

var errUnknownRequest = errors.New("there is no such request, or it is over 30 days old")

// An Adapter is the handler of one feed.
type Adapter struct {
	config *config.Flowlyze
	target push.Target
	queue  *jobs.Queue
	swept  time.Time

	batches  batchesTable
	receipts receiptsTable
}

// Add lists a feed, and gives its queue the handler that applies the batches.
func (d *Directory) Add(ctx context.Context, c *config.Flowlyze, target push.Target, queue *jobs.Queue) error {
	a := &Adapter{config: c, target: target, queue: queue}
	d.adapters[target.Options.Feed] = a
	queue.Handle(jobName, jobs.Handler{Work: a.drain, Delay: 2 * time.Second, ServeOnly: true})
	feed, err := target.Store.FeedID(ctx, target.Options.Feed)
	a.batches = batchesTable{target.Store, feed}
	a.receipts = receiptsTable{target.Store, feed}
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

// cutoff is the time up to which finished batches and receipts have expired.
func cutoff() string { return store.Stamp(time.Now().Add(-keep)) }

// accept stores a batch, and returns the results that say that it is in progress.
func (a *Adapter) accept(ctx context.Context, p *payload) (id int64, waiting []byte, err error) {
	now := store.Stamp(time.Now())
	results := make([]result, len(p.Messages))
	for i, m := range p.Messages {
		results[i] = result{ID: m.ID, Status: "in_progress", Date: now}
	}
	waiting, err = jsonx.Marshal(results)
	if err != nil {
		return 0, nil, err
	}
	messages, err := jsonv2.Marshal(p.Messages, lenient)
	if err != nil {
		return 0, nil, err
	}
	err = a.target.Store.Transact(ctx, func(tx *sql.Tx) (err error) {
		id, err = a.batches.add(ctx, tx, hash([]byte(p.RequestID)), now, messages, waiting)
		if err != nil {
			return err
		}
		return a.queue.Wake(ctx, tx, jobName)
	})
	return id, waiting, err
}

// progress answers for all that came under that id. Of a message that came twice the later result counts.
func (a *Adapter) progress(ctx context.Context, requestID string) ([]byte, error) {
	all := []result{}
	position := map[string]int{} // in all, by msgId
	found := false
	err := a.batches.eachResults(ctx, hash([]byte(requestID)), cutoff(), func(stored []byte) error {
		found = true
		var results []result
		if err := json.Unmarshal(stored, &results); err != nil {
			return err
		}
		for _, r := range results {
			if i, again := position[r.ID]; again {
				all[i] = r
				continue
			}
			position[r.ID] = len(all)
			all = append(all, r)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, errUnknownRequest
	}
	return jsonx.Marshal(all)
}

// drain applies the pending batches in the order that they came.
func (a *Adapter) drain(ctx context.Context, _ *jobs.Attempt) (string, error) {
	applied := 0
	for {
		batch, found, err := a.batches.oldestPending(ctx)
		if err != nil {
			return "", err
		}
		if !found {
			break
		}
		var messages []message
		if err := decode(batch.messages, &messages); err != nil {
			return "", err
		}
		if err := a.apply(ctx, batch.id, messages); err != nil {
			return "", err
		}
		applied++
	}
	if time.Since(a.swept) > time.Hour {
		batchesErr := a.batches.deleteExpired(ctx, cutoff())
		receiptsErr := a.receipts.deleteExpired(ctx, cutoff())
		if err := cmp.Or(batchesErr, receiptsErr); err != nil {
			return "", err
		}
		a.swept = time.Now()
	}
	return jobs.Did("applied", applied, "batch", "batches"), nil
}
