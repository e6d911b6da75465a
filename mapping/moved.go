package mapping

import (
	"bytes"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// FirstIDs returns the ids of the feed's first few rows.
func (m *Mapper) FirstIDs() (ids []string) {
	trial := m.trial()
	page, _ := trial.Scan(m.keys.firstRows)
	for _, id := range trial.IDs(page) {
		ids = append(ids, string(id))
	}
	return ids
}

// trial returns a mapper for the same id and these fields.
func (m *Mapper) trial(fields ...Field) *Mapper {
	changed := m.mapping
	changed.Fields = append([]Field{m.mapping.Fields[m.ID]}, fields...)
	return compile(changed)
}

// FindMoved returns the path under which most of those rows now have what is stored for an absent one, or nothing.
func (m *Mapper) FindMoved(absence Absence, stored func(id []byte) []byte) string {
	field := m.mapping.Fields[absence.Column]
	paths := field.paths()
	best, most := "", 0
	for _, candidate := range m.candidatesFor(&m.Columns[absence.Column], absence.Path) {
		field.From = slices.Clone(paths)
		field.From[slices.Index(paths, absence.Path)] = candidate
		if same, filled := m.trial(field).agreement(m.keys.firstRows, stored); same > most && 2*same > filled {
			best, most = candidate, same
		}
	}
	return best
}

// agreement counts the rows for which a value is stored, and those of them whose only field has that value.
func (m *Mapper) agreement(rows []byte, stored func(id []byte) []byte) (same, filled int) {
	page, _ := m.Scan(rows)
	for _, record := range m.Records(page) {
		value := stored(record.ID)
		if value == nil || string(value) == jsonx.Null {
			continue
		}
		filled++
		if bytes.Equal(value, record.Stored(1)) {
			same++
		}
	}
	return same, filled
}
