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

const messagesPerPage = 500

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

func (a *Adapter) applyAll(ctx context.Context, _ *jobs.Attempt) (string, error) {
	p, err := a.newPass()
	if err != nil {
		return "", err
	}
	if err := p.run(ctx); err != nil {
		return "", err
	}
	if time.Since(a.swept) > time.Hour {
		a.swept = time.Now()
		if err := a.inbox.deleteDone(ctx, time.Now().Add(-keep)); err != nil {
			return "", err
		}
	}
	return jobs.Did("applied", p.applied, "message", "messages"), nil
}

func (p *pass) run(ctx context.Context) error {
	var from int64
	for {
		messages, err := p.inbox.notDone(ctx, from, messagesPerPage)
		if err != nil {
			return err
		}
		for _, m := range messages {
			if err := p.take(ctx, m); err != nil {
				return err
			}
		}
		if err := p.flush(ctx); err != nil {
			return err
		}
		if len(messages) < messagesPerPage {
			return nil
		}
		from = messages[len(messages)-1].id + 1
	}
}

func (p *pass) take(ctx context.Context, m *message) (err error) {
	failed := m.failure != ""
	if failed && p.open == nil {
		p.open, err = p.queue.Open(ctx, messageJob)
		if err != nil {
			return err
		}
	}
	if failed && !p.open[m.id] { // its job was skipped
		return p.inbox.markSkipped(ctx, m.id)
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
	case failed:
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
	p.batch = nil
	p.batched = nameSet{}
	if len(batch) == 0 {
		return nil
	}
	sound := slices.DeleteFunc(slices.Clone(batch), func(m *message) bool {
		deletesNothing := m.row.Delete && m.row.ID == "" // no record has its names, so it is done by doing nothing
		return m.problem != "" || deletesNothing
	})
	rows := make([]push.Row, len(sound))
	for i, m := range sound {
		rows[i] = m.row
	}
	record := func(tx *sql.Tx, outcomes []importer.Outcome) error {
		for i, outcome := range outcomes {
			if outcome.Action == "" {
				sound[i].problem = explain(outcome.Findings)
			}
		}
		for _, m := range batch {
			if err := p.settle(ctx, tx, m); err != nil {
				return err
			}
		}
		return nil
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

// settle records what became of a message, in the transaction that stores its row.
func (p *pass) settle(ctx context.Context, tx *sql.Tx, m *message) error {
	if m.problem != "" {
		return p.fail(ctx, tx, m)
	}
	p.applied++
	if err := p.inbox.markApplied(ctx, tx, m.id); err != nil {
		return err
	}
	if m.row.Delete {
		return p.foreignIDs.forget(ctx, tx, []string{m.row.ID})
	}
	foreign := slices.DeleteFunc(slices.Clone(m.Body.IDs), p.isOwn)
	return p.foreignIDs.remember(ctx, tx, m.row.ID, foreign)
}

func (p *pass) fail(ctx context.Context, tx *sql.Tx, m *message) error {
	p.held.add(m)
	m.problem = store.Storable(fmt.Sprintf("message %s: %s", m.ID, m.problem))
	if err := p.inbox.markFailed(ctx, tx, m.id, m.problem); err != nil {
		return err
	}
	if m.failure != "" { // it got its job when it first failed
		return nil
	}
	return p.queue.Add(ctx, tx, jobs.Spec{Name: messageJob, Ref: m.id, Wakes: inboxJob})
}
