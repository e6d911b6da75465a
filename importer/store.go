package importer

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/flyo-import/flyo-import/internal/spool"
)

// A Store holds the rows of one feed. Nothing else may change them during a run.
type Store interface {
	// Mapping returns that of the last Apply, or nil before the first.
	Mapping(ctx context.Context) (*MappingSummary, error)
	// Index visits every row, in any order. id is only read during the visit.
	Index(ctx context.Context, visit func(id []byte, digest Digest, deltaOnly bool)) error
	// Rows returns those of the ids that are stored.
	Rows(ctx context.Context, ids []string) (map[string]Row, error)
	// Apply makes all of the writes, or none.
	Apply(ctx context.Context, changes *Changeset) error
}

// A Row is a stored record.
type Row struct {
	Data      json.RawMessage // an object of its fields
	DeltaOnly bool            // no snapshot has delivered it, so it is never missing from one
}

// A Digest stands for a row's data, so that an unchanged row need not be loaded.
// It is the data's XXH3-128. SHA-256 would cost a sixth of an unchanged import,
// to stop a provider from hiding its own edit.
type Digest [16]byte

func digestOf(data []byte) Digest { return xxh3.Hash128(data).Bytes() }

// A Changeset is what one import writes. It is good until Apply returns.
type Changeset struct {
	Report  *Report
	Mapping MappingSummary
	Len     int // of the inserts, updates and deletes
	// IsSnapshot is false if only some of the feed's rows were read on purpose.
	IsSnapshot bool
	// AcceptedRows is for a [Tracker] to give back. If an import was forced with fewer rows than Expect.MinRows,
	// it is their number plus one. Otherwise it is 0.
	AcceptedRows int

	writes *spool.Spool
	events [2]*spool.Spool
}

// A Write is an Insert, an Update or a Delete. It is Unchanged if only DeltaOnly
// changes, or for a [Tracker] the mapping that has written the row. Its slices are reused for the next one.
type Write struct {
	Action    Action
	ID        []byte
	Digest    Digest
	Data      []byte // a JSON object of the fields; empty for a Delete
	DeltaOnly bool

	void bool // it only takes back an earlier write for its id
}

// In the spool a write starts with its action's index here, and these flags.
var actions = []Action{Insert, Update, Delete, Unchanged}

const (
	deltaOnlyFlag = 0x40
	voidFlag      = 0x80
)

// Each visits the writes in byte order of their ids, and stops at the first
// error. They come from disk, so it may be called more than once.
func (c *Changeset) Each(visit func(Write) error) error {
	return c.writes.Each(func(e spool.Entry) error {
		head := e.Value[0]
		if head&voidFlag != 0 {
			return nil
		}
		return visit(Write{
			Action: actions[head&^deltaOnlyFlag], DeltaOnly: head&deltaOnlyFlag != 0,
			ID: e.Key, Digest: Digest(e.Value[1:]), Data: e.Value[1+len(Digest{}):],
		})
	})
}

func addWrite(writes *spool.Spool, w Write) error {
	head := byte(slices.Index(actions, w.Action))
	if w.void {
		return writes.Add(w.ID, []byte{voidFlag})
	} else if w.DeltaOnly {
		head |= deltaOnlyFlag
	}
	return writes.Add(w.ID, []byte{head}, w.Digest[:], w.Data)
}
