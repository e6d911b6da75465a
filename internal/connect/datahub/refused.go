package datahub

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
)

// This file sets aside the outgoing messages that the hub will never take, so that the others can go on.

func isRefusedForGood(err error) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, httpx.StatusOf(err))
}

// record returns the id of the record that a message is about.
func (m outgoing) record() text {
	var e envelope
	if err := json.Unmarshal(m.body, &e); err != nil || len(e.Body.IDs) == 0 {
		return ""
	}
	return e.Body.IDs[0].ID
}

// setAside takes a message out of the line, and gives it a job that fails with the hub's answer.
func (a *Adapter) setAside(ctx context.Context, m outgoing, refusal error) error {
	return a.store.Transact(ctx, func(tx *sql.Tx) error {
		if err := a.outbox.markRefused(ctx, tx, m.id, a.exchange.client.Redact(refusal.Error())); err != nil {
			return err
		}
		return a.queue.Add(ctx, tx, jobs.Spec{Name: refusedJob, Ref: m.id, Wakes: outboxJob})
	})
}

// refusedRecords returns the message that is set aside for each record. It deletes those whose job was skipped.
func (a *Adapter) refusedRecords(ctx context.Context) (map[text]int64, error) {
	records := map[text]int64{}
	refused, err := a.outbox.refused(ctx)
	if err != nil || len(refused) == 0 {
		return records, err
	}
	open, err := a.queue.Open(ctx, refusedJob)
	if err != nil {
		return nil, err
	}
	for _, m := range refused {
		if open[m.id] {
			records[m.record()] = m.id
		} else if err := a.outbox.delete(ctx, m.id); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// sendAgain is the job of a message that was set aside.
func (a *Adapter) sendAgain(ctx context.Context, attempt *jobs.Attempt) (string, error) {
	lock, err := a.queue.Lock(ctx, outboxJob)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	m, found, err := a.outbox.get(ctx, attempt.Ref)
	switch {
	case err != nil:
		return "", err
	case !found:
		return "not sent: it was skipped, or a later message about its record has replaced it", nil
	case attempt.Progress == 0: // the try that made this job was its first attempt
		attempt.Progress = 1
		return "", errors.New(m.refusal)
	}
	if err := a.send(ctx, m); err != nil {
		return "", err
	}
	return "sent", a.outbox.delete(context.WithoutCancel(ctx), m.id)
}
