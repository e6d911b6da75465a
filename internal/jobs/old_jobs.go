package jobs

import (
	"context"
	"database/sql"
	"encoding/hex"
	"strings"

	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// This file takes over the jobs that format 1 has left, once for each store.

const ownerUnclear = "not run: another store in this database used the same table for jobs, and this job may be that store's; " +
	"jobs retry runs it here, and jobs skip drops it here"

func (e *Engine) takeOverOldJobs(ctx context.Context) error {
	schema, err := e.store.OldJobsIn(ctx)
	if err != nil || schema == "" {
		return err
	}
	unclear := 0
	err = e.store.Transact(ctx, func(tx *sql.Tx) error {
		old := oldTable{tx, schema}
		sharers, err := old.sharers(ctx, e.store)
		if err != nil {
			return err
		}
		if sharers == nil {
			err = old.takeAll(ctx)
		} else {
			unclear, err = takeOurShare(ctx, old, sharers)
		}
		if err != nil {
			return err
		}
		return e.store.ForgetOldJobs(ctx, tx)
	})
	if err == nil && unclear > 0 {
		e.log.Warn("another store in this database used the same table for jobs, and the owner of some cannot be told; "+
			"they were not run, and flyo-import jobs list shows them as failed", "jobs", unclear)
	}
	return err
}

func takeOurShare(ctx context.Context, old oldTable, sharers store.Sharers) (unclear int, err error) {
	jobs, err := old.list(ctx)
	if err != nil {
		return 0, err
	}
	for _, job := range jobs {
		mayBeOurs, mayBeTheirs, err := sharers.Owners(ctx, old.tx, job.trace())
		switch {
		case err != nil || !mayBeOurs:
		case !mayBeTheirs && !job.isSetAside:
			err = old.move(ctx, job.id)
		case job.hasWorkLeft():
			unclear++
			err = old.copyAsFailed(ctx, job.id, ownerUnclear)
		}
		if err != nil {
			return 0, err
		}
	}
	return unclear, nil
}

type oldJob struct {
	args
	id         int64
	state      rivertype.JobState
	createdAt  sql.NullTime
	isSetAside bool // another store has found that its owner cannot be told
}

// hasWorkLeft is false for wake-ups and scheduled imports too, which serve makes anew.
func (j oldJob) hasWorkLeft() bool {
	hasEnded := j.state == rivertype.JobStateCompleted || j.state == rivertype.JobStateCancelled
	return !hasEnded && (j.Run != 0 || j.Ref != 0)
}

func (j oldJob) trace() store.Trace {
	trace := store.Trace{Feed: j.Feed, Run: j.Run, Ref: j.Ref}
	_, notHex := hex.DecodeString(j.Key)
	isFirstTask := j.Run != 0 && (notHex != nil || j.Key != strings.ToLower(j.Key)) // a follower's key is in hex
	isFile := j.Ref != 0 && j.Wakes == ""
	if isFirstTask || isFile {
		trace.QueuedAt = j.createdAt.Time
	}
	return trace
}
