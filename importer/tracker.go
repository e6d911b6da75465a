package importer

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/validate"
)

// A Tracker is a [Store] that also remembers what has happened to its rows. Its Apply must record
// [Changeset.Events], and that every row which it writes is one of [Changeset.Mapping].
//
// Under any other store, all rows count as written by the last mapping and as part of the last snapshot.
type Tracker interface {
	Store
	// States visits those of the ids that are invalid or missing. With nil for ids, it visits all that are.
	States(ctx context.Context, ids []string, visit func(id []byte, state State)) error
	// OtherMappings visits those of the ids that another mapping than this one has written. With nil for ids, it visits all such rows.
	OtherMappings(ctx context.Context, current MappingSummary, ids []string, visit func(id []byte, writtenBy *MappingSummary)) error
	// AcceptedRows returns the [Changeset.AcceptedRows] of the last snapshot.
	AcceptedRows(ctx context.Context) (int, error)
	// KeepsHistory reports whether events need their Detail.
	KeepsHistory() bool
}

// Only an [Event] has these actions.
const (
	Invalid  Action = "invalid"
	Restored Action = "restored" // it is valid and there again, with the same values
	Cleared  Action = "cleared"  // it is no longer invalid or missing, and there is no more to say
)

// A State is why an id has no current row.
type State struct {
	Action Action // Invalid or Missing
	Reason Digest // equal for a row that is invalid for the same rules in the same fields
}

// An Event is a change of a row's values or of its state. Inserts have none. Its slices are reused for the next one.
type Event struct {
	ID []byte
	State
	// Detail is, for an Update and a Delete, an object with the old and the new value of each changed field.
	// For Invalid it is an array of findings.
	Detail json.RawMessage
}

var eventActions = []Action{Update, Delete, Invalid, Missing, Restored, Cleared}

// Events visits the updates and deletes, and then the changes of state, each in byte order of their ids.
func (c *Changeset) Events(visit func(Event) error) error {
	for _, events := range c.events {
		err := events.Each(func(e spool.Entry) error {
			if len(e.Value) == 0 {
				return nil // it only takes back an earlier one
			}
			state := State{eventActions[e.Value[0]], Digest(e.Value[1:])}
			return visit(Event{ID: e.Key, State: state, Detail: e.Value[1+len(Digest{}):]})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func addEvent(events *spool.Spool, e Event) error {
	return events.Add(e.ID, []byte{byte(slices.Index(eventActions, e.Action))}, e.Reason[:], e.Detail)
}

// A HistoryEntry is one thing that has happened to a row, as a tracker gives it back.
type HistoryEntry struct {
	Run      int64                  `json:"run"`
	At       string                 `json:"at"`
	Origin   string                 `json:"origin"` // import, or the connector that was handed the row
	Action   Action                 `json:"action"`
	Fields   map[string]FieldChange `json:"fields"`   // of an insert, an update and a delete
	Findings []validate.Finding     `json:"findings"` // of an invalid row
}
