package datahub

import (
	"context"
	"database/sql"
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
	err := c.Batches(func(writes []importer.Write) error { return a.addEnvelopes(ctx, tx, writes, now) })
	if err != nil {
		return err
	}
	return a.queue.Wake(ctx, tx, outboxJob)
}

func (a *Adapter) addEnvelopes(ctx context.Context, tx *sql.Tx, writes []importer.Write, now text) error {
	var ids, deleted []string
	for _, w := range writes {
		id := store.Storable(string(w.ID))
		ids = append(ids, id)
		if w.Action == importer.Delete {
			deleted = append(deleted, id)
		}
	}
	foreign, err := a.foreignIDs.pairsOf(ctx, tx, ids)
	if err != nil {
		return err
	}
	bodies := make([]string, len(writes))
	for i, w := range writes {
		body, err := jsonx.Marshal(a.envelopeOf(w, foreign[string(w.ID)], now))
		if err != nil {
			return err
		}
		bodies[i] = string(body)
	}
	if err := a.foreignIDs.forget(ctx, tx, deleted); err != nil {
		return err
	}
	return a.outbox.add(ctx, tx, bodies)
}

func (a *Adapter) envelopeOf(w importer.Write, foreign []pair, now text) envelope {
	e := envelope{
		ID:           text(uuid.NewString()),
		Type:         "upsert",
		ClassID:      text(a.config.Class),
		Source:       text(a.config.System),
		CreationTime: now,
	}
	if w.Action == importer.Delete {
		e.Type = "delete"
	}
	own := pair{e.Source, text(w.ID)}
	e.Body.IDs = append([]pair{own}, foreign...)
	e.Body.Data = w.Data
	return e
}

// sendAll never passes a message that the hub may still take, so the order holds.
func (a *Adapter) sendAll(ctx context.Context, _ *jobs.Attempt) (string, error) {
	refused, err := a.refusedRecords(ctx)
	if err != nil {
		return "", err
	}
	for sent, tried := 0, 0; ; tried++ {
		m, found, err := a.outbox.oldest(ctx)
		if err != nil || !found {
			return jobs.Did("sent", sent, "message", "messages"), err
		}
		// A message has the whole record, so an earlier one must never be sent after it.
		if earlier, isReplaced := refused[m.record()]; isReplaced {
			if err := a.outbox.delete(ctx, earlier); err != nil {
				return "", err
			}
		}
		err = a.send(ctx, m)
		if err != nil && !isRefusedForGood(err) {
			a.noteTrouble(ctx, sending, err)
			return "", err
		}
		if tried == 0 {
			a.noteTrouble(ctx, sending, nil)
		}
		if err != nil {
			refused[m.record()] = m.id
			err = a.setAside(ctx, m, err)
		} else {
			sent++
			err = a.outbox.delete(context.WithoutCancel(ctx), m.id)
		}
		if err != nil {
			return "", err
		}
	}
}

func (a *Adapter) send(ctx context.Context, m outgoing) error {
	if _, err := a.exchange.call(ctx, http.MethodPost, a.config.Paths.Send, m.body); err != nil {
		return fmt.Errorf("cannot send message %s about %q: %w", jsonx.String(jsonx.At(m.body, "Id")), m.record(), err)
	}
	return nil
}
