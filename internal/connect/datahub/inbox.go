package datahub

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/connect/push"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/validate"
)

// For this long a repeated Id is recognized.
const keep = 30 * 24 * time.Hour

// A pass goes through the inbox in order. It applies messages for different
// records together, and leaves those of a record that has a failed one.
type pass struct {
	*Adapter
	identify      func([]byte) string
	held, batched nameSet
	batch         []*message
	open          map[int64]bool // the failed messages whose job still stands; nil until needed
	applied       int
}

func (a *Adapter) newPass() (*pass, error) {
	identify, err := a.target.Identifier()
	return &pass{Adapter: a, identify: identify, held: nameSet{}, batched: nameSet{}}, err
}

// load returns the next messages that are not done.
func (a *Adapter) load(ctx context.Context, from int64, limit int) (messages []*message, err error) {
	err = store.Each(a.store.DB().QueryContext(ctx, `SELECT id, envelope, coalesce(error, '') FROM flyo_inbox
		WHERE feed_id = $1 AND envelope IS NOT NULL AND id >= $2 ORDER BY id LIMIT $3`, a.feed, from, limit))(func(rows *sql.Rows) error {
		m := &message{}
		messages = append(messages, m)
		return rows.Scan(&m.id, &m.body, &m.failure)
	})
	return messages, err
}

func (a *Adapter) applyAll(ctx context.Context, _ *jobs.Attempt) (string, error) {
	p, err := a.newPass()
	for from, more := int64(0), true; more && err == nil; {
		var messages []*message
		messages, err = a.load(ctx, from, 500)
		for _, m := range messages {
			if from = m.id + 1; err == nil {
				err = p.take(ctx, m)
			}
		}
		if more = len(messages) == 500; err == nil {
			err = p.flush(ctx)
		}
	}
	if err == nil && time.Since(a.swept) > time.Hour {
		a.swept = time.Now()
		_, err = a.store.DB().ExecContext(ctx, `DELETE FROM flyo_inbox WHERE feed_id = $1 AND envelope IS NULL AND received_at < $2`,
			a.feed, store.Stamp(time.Now().Add(-keep)))
	}
	return jobs.Did("applied", p.applied, "message", "messages"), err
}

func (p *pass) take(ctx context.Context, m *message) (err error) {
	if m.failure != "" && p.open == nil {
		if p.open, err = p.queue.Open(ctx, messageJob); err != nil {
			return err
		}
	}
	if m.failure != "" && !p.open[m.id] { // its job was skipped
		_, err := p.store.DB().ExecContext(ctx, `UPDATE flyo_inbox SET envelope = NULL WHERE id = $1`, m.id)
		return err
	}
	if err := p.resolve(ctx, m, p.identify); err != nil {
		return err
	}
	switch {
	case p.batched.has(m): // what becomes of that one decides about this one
		if err := p.flush(ctx); err != nil {
			return err
		}
		return p.take(ctx, m)
	case m.failure != "":
		p.held.add(m)
	case p.held.has(m):
		// A delete that waits before it may free its pairs, and then its data names its record.
		p.held.add(m)
		p.held[pair{text(p.config.System), text(m.mapped)}] = true
	default:
		p.batched.add(m)
		p.batch = append(p.batch, m)
	}
	return nil
}

func (p *pass) flush(ctx context.Context) error {
	batch := p.batch
	if p.batch, p.batched = nil, (nameSet{}); len(batch) == 0 {
		return nil
	}
	// Deleting a record that nothing names is done by doing nothing.
	sound := slices.DeleteFunc(slices.Clone(batch), func(m *message) bool { return m.problem != "" || m.row.Delete && m.row.ID == "" })
	rows := make([]push.Row, len(sound))
	for i, m := range sound {
		rows[i] = m.row
	}
	record := func(tx *sql.Tx, outcomes []importer.Outcome) (err error) {
		for i, outcome := range outcomes {
			if outcome.Action == "" {
				sound[i].problem = explain(outcome.Findings)
			}
		}
		for _, m := range batch {
			if err == nil {
				err = p.settle(ctx, tx, m)
			}
		}
		return err
	}
	err := p.target.Apply(ctx, origin, rows, record)
	if veto, vetoed := errors.AsType[store.Veto](err); vetoed {
		for _, m := range sound {
			m.problem = veto.Error()
		}
		return p.target.Apply(ctx, origin, nil, record)
	}
	return err
}

func explain(findings []validate.Finding) string {
	var reasons []string
	for _, f := range findings {
		if f.Severity == validate.Error {
			reasons = append(reasons, strings.TrimSpace(f.Code+" "+f.Path)+": "+f.Examples[0].Detail)
		}
	}
	return strings.Join(reasons, "; ")
}

func (p *pass) settle(ctx context.Context, tx *sql.Tx, m *message) error {
	if m.problem != "" {
		p.held.add(m)
		m.problem = store.Storable(fmt.Sprintf("message %s: %s", m.ID, m.problem))
		if _, err := tx.ExecContext(ctx, `UPDATE flyo_inbox SET error = $1 WHERE id = $2`, m.problem, m.id); err != nil || m.failure != "" {
			return err
		}
		return p.queue.Add(ctx, tx, jobs.Spec{Name: messageJob, Ref: m.id, Wakes: inboxJob})
	}
	p.applied++
	if err := store.One(tx.ExecContext(ctx, `UPDATE flyo_inbox SET envelope = NULL, error = NULL WHERE id = $1 AND envelope IS NOT NULL`, m.id)); err != nil {
		return err
	} else if m.row.Delete {
		return p.forget(ctx, tx, []any{m.row.ID})
	}
	return p.remember(ctx, tx, m.row.ID, m.Body.IDs)
}

// tryAgain is the job of a message that has failed.
func (a *Adapter) tryAgain(ctx context.Context, attempt *jobs.Attempt) (string, error) {
	lock, err := a.queue.Lock(ctx, inboxJob)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	m := &message{id: attempt.Ref}
	err = a.store.DB().QueryRowContext(ctx, `SELECT envelope, coalesce(error, '') FROM flyo_inbox WHERE id = $1`, m.id).Scan(&m.body, &m.failure)
	switch {
	case err != nil:
		return "", err
	case m.body == nil && m.failure == "":
		return "already applied", nil
	case m.body == nil:
		return "", errors.New("it was skipped, and later messages may have been applied since; have it sent again under a new Id")
	case attempt.Progress == 0: // the try that made this job was its first attempt
		attempt.Progress = 1
		return "", errors.New(m.failure)
	}
	if other := a.exchange.adapterFor(m.body); other != nil && other.config.Class != a.config.Class { // its feed has been added since
		if err := other.put(ctx, m.body); err != nil {
			return "", err
		}
		_, err := a.store.DB().ExecContext(ctx, `UPDATE flyo_inbox SET envelope = NULL, error = NULL WHERE id = $1`, m.id)
		return "passed on to the feed " + other.target.Options.Feed, err
	}
	p, err := a.newPass()
	if err == nil {
		err = a.resolve(ctx, m, p.identify)
	}
	if p.batch = []*message{m}; err == nil {
		err = p.flush(ctx)
	}
	if err == nil && m.problem != "" {
		err = errors.New(m.problem)
	}
	return "applied message " + string(m.ID), err
}
