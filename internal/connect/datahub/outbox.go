package datahub

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
)

// fillOutbox writes each envelope whole, so that every try sends the same one.
func (a *Adapter) fillOutbox(ctx context.Context, tx *sql.Tx, c *store.Commit) error {
	if c.Origin == origin || !c.Changed() {
		return nil
	}
	now := text(store.Stamp(time.Now()))
	err := c.Batches(1000, func(writes []importer.Write) error {
		var ids, deleted, values []any
		for _, w := range writes {
			if ids = append(ids, store.Storable(string(w.ID))); w.Action == importer.Delete {
				deleted = append(deleted, ids[len(ids)-1])
			}
		}
		others, err := a.pairsOf(ctx, tx, ids)
		if err != nil {
			return err
		}
		for _, w := range writes {
			e := envelope{ID: text(uuid.NewString()), Type: "upsert", ClassID: text(a.config.Class), Source: text(a.config.System), CreationTime: now}
			e.Body.IDs, e.Body.Data = append([]pair{{e.Source, text(w.ID)}}, others[string(w.ID)]...), w.Data
			if w.Action == importer.Delete {
				e.Type = "delete"
			}
			body, err := jsonx.Marshal(e)
			if err != nil {
				return err
			}
			values = append(values, a.feed, string(body))
		}
		if err := a.forget(ctx, tx, deleted); err != nil {
			return err
		}
		return a.store.Many(ctx, tx, `INSERT INTO flyo_outbox (feed_id, envelope) VALUES {list}`, 2, values, nil)
	})
	if err != nil {
		return err
	}
	return a.queue.Wake(ctx, tx, outboxJob)
}

// sendAll never passes a message that has not been taken, so the order holds.
func (a *Adapter) sendAll(ctx context.Context, _ *jobs.Attempt) (string, error) {
	for sent := 0; ; sent++ {
		var id int64
		var body []byte
		err := a.store.DB().QueryRowContext(ctx, `SELECT id, envelope FROM flyo_outbox WHERE feed_id = $1 ORDER BY id LIMIT 1`, a.feed).Scan(&id, &body)
		if errors.Is(err, sql.ErrNoRows) {
			return jobs.Did("sent", sent, "message", "messages"), nil
		} else if err != nil {
			return "", err
		}
		if _, err := a.exchange.call(ctx, http.MethodPost, a.config.Paths.Send, body); err != nil {
			return "", fmt.Errorf("cannot send message %s: %w", jsonx.String(jsonx.At(body, "Id")), err)
		}
		if _, err := a.store.DB().ExecContext(context.WithoutCancel(ctx), `DELETE FROM flyo_outbox WHERE id = $1`, id); err != nil {
			return "", err
		}
	}
}
