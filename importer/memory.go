package importer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

// A MemoryStore is a [Store] for one goroutine. The zero value is empty.
type MemoryStore struct {
	Stored  map[string]Row // by source_id
	mapping *MappingSummary
}

// ReadExport loads what the export command wrote as JSON.
func ReadExport(r io.Reader) (*MemoryStore, error) {
	notExport := errors.New("not a JSON export, which is an array of objects")
	dec := json.NewDecoder(r)
	if open, err := dec.Token(); err != nil || open != json.Delim('[') {
		return nil, notExport
	}
	store := &MemoryStore{Stored: map[string]Row{}}
	for n := 1; dec.More(); n++ {
		var fields map[string]json.RawMessage
		if err := dec.Decode(&fields); err != nil {
			return nil, fmt.Errorf("row %d: %w: %w", n, notExport, err)
		}
		quoted := fields[mapping.SourceID]
		id := jsonx.String(quoted)
		if !bytes.HasPrefix(quoted, []byte(`"`)) || store.Stored[id].Data != nil {
			return nil, fmt.Errorf("row %d has no source_id of its own, so this is not a JSON export", n)
		}
		delete(fields, mapping.SourceID)
		data, err := json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		store.Stored[id] = Row{Data: bytes.Clone(jsonx.AppendCanonical(nil, data))} // without its spare room
	}
	if _, err := dec.Token(); err != nil {
		return nil, fmt.Errorf("the export is cut off: %w", err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, notExport
	}
	return store, nil
}

// Mapping implements [Store].
func (s *MemoryStore) Mapping(context.Context) (*MappingSummary, error) { return s.mapping, nil }

// Index implements [Store].
func (s *MemoryStore) Index(_ context.Context, visit func(id []byte, digest Digest, deltaOnly bool)) error {
	for id, row := range s.Stored {
		visit([]byte(id), digestOf(row.Data), row.DeltaOnly)
	}
	return nil
}

// Rows implements [Store].
func (s *MemoryStore) Rows(_ context.Context, ids []string) (map[string]Row, error) {
	rows := map[string]Row{}
	for _, id := range ids {
		if row, ok := s.Stored[id]; ok {
			rows[id] = row
		}
	}
	return rows, nil
}

// Apply implements [Store].
func (s *MemoryStore) Apply(_ context.Context, changes *Changeset) error {
	next := map[string]Row{}
	maps.Copy(next, s.Stored)
	err := changes.Each(func(w Write) error {
		if w.Action == Delete {
			delete(next, string(w.ID))
		} else {
			next[string(w.ID)] = Row{bytes.Clone(w.Data), w.DeltaOnly}
		}
		return nil
	})
	if err == nil {
		s.Stored, s.mapping = next, new(changes.Mapping)
	}
	return err
}
