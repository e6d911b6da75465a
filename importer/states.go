package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/validate"
)

// A stateBook compares the state that each id had with the one that this run finds. Only a change is an event.
type stateBook struct {
	tracker  Tracker // without one, the book stays empty
	findings *check.Collector
	writes   bool // the run is an import
	before   map[string]State
	noted    map[string]bool // in a delta, the ids that have had a row so far and a change of state
	events   spool.Spool
}

// load takes the states of these ids, or with nil of all.
func (b *stateBook) load(ctx context.Context, ids []string) error {
	if b.tracker == nil {
		return nil
	}
	return b.tracker.States(ctx, ids, func(id []byte, state State) { b.before[string(id)] = state })
}

func (b *stateBook) wasMissing(id []byte) bool { return b.before[string(id)].Action == Missing }

// enter makes an event of a state, unless the id is in it already. The zero state is that of a valid row.
// Of several rows with one id, the last counts.
func (b *stateBook) enter(id []byte, now State, event func() Event) error {
	if b.tracker == nil || !b.writes {
		return nil
	}
	if b.before[string(id)] != now {
		if b.noted != nil {
			b.noted[string(id)] = true
		}
		return addEvent(&b.events, event())
	}
	if b.noted[string(id)] {
		return b.events.Add(id)
	}
	return nil
}

// valid takes a row that is stored or deleted, with its action.
func (b *stateBook) valid(id []byte, action Action) error {
	if len(b.before) == 0 && len(b.noted) == 0 {
		return nil
	}
	return b.enter(id, State{}, func() Event {
		if action == Unchanged {
			return Event{ID: id, State: State{Action: Restored}}
		}
		return Event{ID: id, State: State{Action: Cleared}}
	})
}

func (b *stateBook) missing(id []byte) error {
	state := State{Action: Missing}
	return b.enter(id, state, func() Event { return Event{ID: id, State: state} })
}

func (b *stateBook) invalid(row *row) error {
	var reasons []string
	for _, e := range row.errors {
		reasons = append(reasons, fmt.Sprint(e.problem.Rule.Code, " ", e.at.Field, "\n"))
	}
	slices.Sort(reasons)
	state := State{Invalid, digestOf([]byte(strings.Join(slices.Compact(reasons), "")))}
	return b.enter(row.at.ID, state, func() Event {
		event := Event{ID: row.at.ID, State: state}
		if b.tracker.KeepsHistory() {
			event.Detail, _ = jsonx.Marshal(b.wordErrors(row)) // their only raw JSON is valid
		}
		return event
	})
}

func (b *stateBook) wordErrors(row *row) []validate.Finding {
	findings := []validate.Finding{}
	for _, e := range row.errors {
		e.at.ID = row.at.ID
		findings = append(findings, b.findings.Word(&e.problem, &e.at))
	}
	return findings
}

// forgetUnseen clears the ids that were never stored and are no longer sent.
func (b *stateBook) forgetUnseen(isKnown func(id []byte) bool) error {
	for id := range b.before {
		if !isKnown([]byte(id)) {
			if err := b.valid([]byte(id), Delete); err != nil {
				return err
			}
		}
	}
	return nil
}
