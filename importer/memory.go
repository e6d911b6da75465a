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
	Data    map[string]json.RawMessage // each row's fields, by source_id
	mapping *MappingSummary
}

// ReadExport loads what the export command wrote as JSON.
func ReadExport(r io.Reader) (*MemoryStore, error) {
	notExport := errors.New("not a JSON export, which is an array of objects")
	dec := json.NewDecoder(r)
	if open, err := dec.Token(); err != nil || open != json.Delim('[') {
		return nil, notExport
	}
	store := &MemoryStore{Data: map[string]json.RawMessage{}}
	for n := 1; dec.More(); n++ {
		var fields map[string]json.RawMessage
		if err := dec.Decode(&fields); err != nil {
			return nil, fmt.Errorf("row %d: %w: %w", n, notExport, err)
		}
		quoted := fields[mapping.SourceID]
		id := jsonx.String(quoted)
		if !bytes.HasPrefix(quoted, []byte(`"`)) || store.Data[id] != nil {
			return nil, fmt.Errorf("row %d has no source_id of its own, so this is not a JSON export", n)
		}
		delete(fields, mapping.SourceID)
		data, err := json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		store.Data[id] = jsonx.AppendCanonical(nil, data)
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
func (s *MemoryStore) Index(_ context.Context, visit func(id []byte, digest Digest)) error {
	for id, data := range s.Data {
		visit([]byte(id), digestOf(data))
	}
	return nil
}

// Rows implements [Store].
func (s *MemoryStore) Rows(_ context.Context, ids []string) (map[string]json.RawMessage, error) {
	rows := map[string]json.RawMessage{}
	for _, id := range ids {
		if data, ok := s.Data[id]; ok {
			rows[id] = data
		}
	}
	return rows, nil
}

// Apply implements [Store].
func (s *MemoryStore) Apply(_ context.Context, changes *Changeset) error {
	next := map[string]json.RawMessage{}
	maps.Copy(next, s.Data)
	err := changes.Each(func(w Write) error {
		if w.Action == Delete {
			delete(next, string(w.ID))
		} else {
			next[string(w.ID)] = bytes.Clone(w.Data)
		}
		return nil
	})
	if err == nil {
		s.Data, s.mapping = next, new(changes.Mapping)
	}
	return err
}
