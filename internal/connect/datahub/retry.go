package datahub

import (
	"context"
	"errors"

	"github.com/flyo-import/flyo-import/internal/jobs"
)

var errSkipped = errors.New("it was skipped, and later messages may have been applied since; have it sent again under a new Id")

// tryAgain is the job of a message that has failed.
func (a *Adapter) tryAgain(ctx context.Context, attempt *jobs.Attempt) (string, error) {
	lock, err := a.queue.Lock(ctx, inboxJob)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	m, err := a.inbox.get(ctx, attempt.Ref)
	switch {
	case err != nil:
		return "", err
	case m.body == nil && m.failure == "":
		return "already applied", nil
	case m.body == nil:
		return "", errSkipped
	case attempt.Progress == 0: // the try that made this job was its first attempt
		attempt.Progress = 1
		return "", errors.New(m.failure)
	}
	other := a.exchange.adapterFor(m.body)
	if other != nil && other.config.Class != a.config.Class { // its feed has been added since
		return a.passOn(ctx, m, other)
	}
	return a.applyOne(ctx, m)
}

func (a *Adapter) passOn(ctx context.Context, m *message, to *Adapter) (string, error) {
	if err := to.put(ctx, m.body); err != nil {
		return "", err
	}
	if err := a.inbox.markPassedOn(ctx, m.id); err != nil {
		return "", err
	}
	return "passed on to the feed " + to.target.Options.Feed, nil
}

func (a *Adapter) applyOne(ctx context.Context, m *message) (string, error) {
	p, err := a.newPass()
	if err != nil {
		return "", err
	}
	if err := a.resolve(ctx, m, p.identify); err != nil {
		return "", err
	}
	p.batch = []*message{m}
	if err := p.flush(ctx); err != nil {
		return "", err
	}
	if m.problem != "" {
		return "", errors.New(m.problem)
	}
	return "applied message " + string(m.ID), nil
}
