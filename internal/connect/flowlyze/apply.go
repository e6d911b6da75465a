package flowlyze

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/connect/push"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A part is a portion of a batch: its messages, and the results of those that have succeeded before.
type part struct {
	messages     []message
	fingerprints []string
	earlier      map[string]result // by fingerprint
}

func (a *Adapter) load(ctx context.Context, id int64) (p part, err error) {
	if p.messages, err = a.batches.messages(ctx, id); err != nil {
		return p, err
	}
	for _, m := range p.messages {
		p.fingerprints = append(p.fingerprints, m.fingerprint())
	}
	p.earlier, err = a.receipts.find(ctx, p.fingerprints, cutoff())
	return p, err
}

// findRedelivered returns for each record the last of the parts that has a message about it which has succeeded before.
func (a *Adapter) findRedelivered(ctx context.Context, parts []int64) (map[string]int64, error) {
	last := map[string]int64{}
	for _, id := range parts {
		p, err := a.load(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, r := range p.earlier {
			last[r.Meta.SourceID] = id
		}
	}
	return last, nil
}

// apply stores the rows of a part, its receipts and its results in one transaction. redelivered is of its whole batch.
func (a *Adapter) apply(ctx context.Context, id int64, redelivered map[string]int64) error {
	p, err := a.load(ctx, id)
	if err != nil {
		return err
	}
	overtaken := map[string]bool{}
	for record, lastPart := range redelivered {
		overtaken[record] = lastPart > id
	}
	results, fresh, err := a.answerKnown(p, overtaken)
	if err != nil {
		return err
	}
	messages, fingerprints := p.messages, p.fingerprints
	rows := make([]push.Row, len(fresh))
	for k, i := range fresh {
		rows[k].JSON = messages[i].Msg
	}

	err = a.target.Apply(ctx, "flowlyze", rows, func(tx *sql.Tx, outcomes []importer.Outcome) error {
		now := store.Stamp(time.Now())
		var receipts []receipt
		hasReceipt := map[string]bool{} // a batch may have the same message twice
		for k, outcome := range outcomes {
			i := fresh[k]
			results[i] = resultOf(messages[i], outcome, now)
			if results[i].Status == "success" && !hasReceipt[fingerprints[i]] {
				hasReceipt[fingerprints[i]] = true
				receipts = append(receipts, receipt{fingerprints[i], results[i]})
			}
		}
		if err := a.receipts.put(ctx, tx, receipts, now); err != nil {
			return err
		}
		return a.finish(ctx, tx, id, results)
	})
	veto, vetoed := errors.AsType[store.Veto](err)
	if !vetoed {
		return err
	}
	// Flowlyze has its own policy for failed messages, and the batches behind this one should not wait.
	for _, i := range fresh {
		results[i].Status = "error"
		results[i].Meta = meta{Error: veto.Error()}
	}
	return a.target.Store.Transact(ctx, func(tx *sql.Tx) error { return a.finish(ctx, tx, id, results) })
}

func resultOf(m message, outcome importer.Outcome, now string) result {
	if outcome.Action == "" {
		return result{ID: m.ID, Status: "error", Date: now, Meta: meta{Findings: outcome.Findings}}
	}
	return result{ID: m.ID, Status: "success", Date: now, Meta: meta{SourceID: outcome.SourceID, Action: outcome.Action}}
}

// answerKnown answers the messages that are not to be applied, and returns the indexes of the others.
//
// A message that failed the first time must not now overwrite a later one of its batch that did not.
// overtaken has the records for which a later part has such a one.
func (a *Adapter) answerKnown(p part, overtaken map[string]bool) ([]result, []int, error) {
	identify, err := a.target.Identifier()
	if err != nil {
		return nil, nil, err
	}
	now := store.Stamp(time.Now())
	results := make([]result, len(p.messages))
	var fresh []int
	for i, m := range slices.Backward(p.messages) {
		results[i] = result{ID: m.ID, Status: "success", Date: now}
		r, redelivered := p.earlier[p.fingerprints[i]]
		switch {
		case redelivered:
			results[i] = r
			overtaken[r.Meta.SourceID] = true
		case m.Skip:
		case len(overtaken) > 0 && overtaken[identify(m.Msg)]:
			results[i].Meta = meta{SourceID: identify(m.Msg), Action: importer.Unchanged}
		default:
			fresh = append(fresh, i)
		}
	}
	slices.Reverse(fresh)
	return results, fresh, nil
}

func (a *Adapter) finish(ctx context.Context, tx *sql.Tx, id int64, results []result) error {
	encoded, err := jsonx.Marshal(results)
	if err != nil {
		return err
	}
	return a.batches.finish(ctx, tx, id, encoded)
}
