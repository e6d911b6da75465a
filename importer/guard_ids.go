package importer

import (
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/idset"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	cameBackRenamed = validate.Text{
		EN: `{1:} of the last {2:row|rows} have come back under new ids, such as "{3}" as "{4}"`,
		DE: `{1:} der letzten {2:Zeile|Zeilen} sind unter neuen IDs zurückgekommen, etwa "{3}" als "{4}"`,
	}
	undoMapping = validate.Text{
		EN: "the mapping of source_id has changed; undo that, or store the new ids with --force, and add --prune --prune-limit 100 to delete the old ones",
		DE: "das Mapping von source_id hat sich geändert; das rückgängig machen oder die neuen IDs mit --force speichern und die alten mit --prune --prune-limit 100 löschen",
	}
	fixNothing = validate.Text{EN: "keep the ids as they are", DE: "die IDs lassen, wie sie sind"}
)

// guardIDs looks for the last snapshot's rows among the new ones. That needs no complete read.
func (s *snapshot) guardIDs() error {
	if s.changes.counts.Insert < guardRows || s.run.findings.Severity(idsChanged) == validate.Off {
		return nil
	}
	var gone []string
	last := 0
	for number := range s.digests {
		if !s.wasInLastSnapshot(number) {
			continue
		}
		last++
		if !s.ids.WasRead(number) {
			gone = append(gone, string(s.ids.ID(number)))
		}
	}
	isMost := func(rows int) bool { return rows >= guardRows && 2*rows > last }
	if !isMost(min(len(gone), s.changes.counts.Insert)) {
		return nil
	}
	found, err := s.findRenamed(gone)
	if err != nil || !isMost(found.rows) {
		return err
	}
	p := idsChanged.Because(cameBackRenamed, strconv.Itoa(found.rows), strconv.Itoa(last), found.oldID, found.newID)
	number, _ := s.ids.Number([]byte(found.oldID))
	if !s.mappingOf(number).hasSameID(s.run.mapping) {
		p = p.FixedBy(fixNothing).ForOperator(undoMapping)
	}
	mapper := s.run.pipeline.mapper()
	s.run.fire(p, check.Place{Field: mapping.SourceID, Path: mapper.Columns[mapper.ID].Path, Rows: found.rows})
	return nil
}

// renamed counts the rows that have a new id, and has one of them.
type renamed struct {
	rows         int
	oldID, newID string
}

// A twin is the gone rows that have one content.
type twin struct{ rows, first int }

func (s *snapshot) findRenamed(gone []string) (found renamed, err error) {
	number, _ := s.ids.Number([]byte(gone[0]))
	fields := contentFields(s.mappingOf(number), &s.run.mapping)
	var twins idset.Set[twin]
	var portion spool.Portion
	for start := 0; start < len(gone); {
		ids := gone[start:min(start+portion.Rows(), len(gone))]
		stored, err := s.changes.store.Rows(s.run.ctx, ids)
		if err != nil {
			return found, err
		}
		loaded := 0
		for i, id := range ids {
			loaded += len(stored[id].Data)
			if content, hasValues := contentOf(stored[id].Data, fields); hasValues {
				n, _ := twins.Add(content[:])
				*twins.Value(n) = twin{twins.Value(n).rows + 1, start + i}
			}
		}
		portion.Loaded(len(ids), loaded)
		start += len(ids)
	}
	err = s.changes.each(func(w Write) error {
		content, _ := contentOf(w.Data, fields)
		if n, isKnown := twins.Find(content[:]); isKnown && w.Action == Insert && twins.Value(n).rows > 0 {
			twins.Value(n).rows--
			found.rows++
			if found.rows == 1 {
				found.oldID, found.newID = gone[twins.Value(n).first], string(w.ID)
			}
		}
		return nil
	})
	return found, err
}

// contentFields returns the fields that both mappings have, without those that only repeat an id.
func contentFields(before, now *MappingSummary) (names []string) {
	idPaths := slices.Concat(before.field(mapping.SourceID).From, now.field(mapping.SourceID).From)
	repeatsID := func(f FieldSummary) bool {
		return len(f.From) == 1 && slices.Contains(idPaths, f.From[0]) && len(now.field(mapping.SourceID).From) == 1
	}
	for _, f := range now.Fields {
		if f.Name != mapping.SourceID && before.field(f.Name).Name != "" && !repeatsID(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// contentOf stands for the values of these fields. Rows that have none are not alike.
func contentOf(data []byte, fields []string) (content Digest, hasValues bool) {
	values := jsonx.Object(data)
	var kept []byte
	for _, name := range fields {
		kept = append(append(kept, values[name]...), ',')
		hasValues = hasValues || values[name] != nil && string(values[name]) != jsonx.Null
	}
	return digestOf(kept), hasValues
}
