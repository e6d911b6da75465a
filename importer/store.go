package importer

import (
	"context"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/flyo-import/flyo-import/internal/spool"
)

// A Store holds the rows of one feed. Nothing else may change them during a run.
type Store interface {
	// Mapping returns that of the last Apply, or nil before the first.
	Mapping(ctx context.Context) (*MappingSummary, error)
	// Index visits every row, in any order. id is only read during the visit.
	Index(ctx context.Context, visit func(id []byte, digest Digest)) error
	// Rows returns the data of those of the ids that are stored.
	Rows(ctx context.Context, ids []string) (map[string]json.RawMessage, error)
	// Apply makes all of the writes, or none.
	Apply(ctx context.Context, changes *Changeset) error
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
	Len     int // the number of writes
	writes  *spool.Spool
}

// A Write is an Insert, an Update or a Delete. Its slices are reused for the next one.
type Write struct {
	Action Action
	ID     []byte
	Digest Digest
	Data   []byte // a JSON object of the fields; empty for a Delete
}

// Each visits the writes in byte order of their ids, and stops at the first
// error. They come from disk, so it may be called more than once.
func (c *Changeset) Each(visit func(Write) error) error {
	return c.writes.Each(func(e spool.Entry) error {
		w := Write{Action: Delete, ID: e.Key, Digest: Digest(e.Value[1:]), Data: e.Value[1+len(Digest{}):]}
		switch e.Value[0] {
		case Insert[0]:
			w.Action = Insert
		case Update[0]:
			w.Action = Update
		}
		return visit(w)
	})
}

func addWrite(writes *spool.Spool, w Write) error {
	return writes.Add(w.ID, []byte{w.Action[0]}, w.Digest[:], w.Data)
}
