package importer

import (
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A vanishedField is a column with a path that no row of the snapshot has.
type vanishedField struct {
	mapping.Absence
	name  string
	wiped int // the rows that would lose a value which came from that path
}

func (s *snapshot) vanishedFields() (fields []*vanishedField) {
	if s.run.findings.Severity(fieldAbsent) == validate.Off || s.changes.counts.Update == 0 {
		return nil
	}
	mapper := s.run.pipeline.mapper()
	for _, absence := range mapper.Absences() {
		if absence.Column != mapper.ID {
			fields = append(fields, &vanishedField{Absence: absence, name: mapper.Columns[absence.Column].Name})
		}
	}
	return fields
}

// fieldNames has, for each mapping that was asked about, the fields that each path fills.
type fieldNames map[*MappingSummary]map[string][]string

// of returns what a mapping calls the field that has the vanished path, or nothing.
func (n fieldNames) of(f *vanishedField, m *MappingSummary) string {
	if n[m] == nil {
		n[m] = map[string][]string{}
		for _, field := range m.Fields {
			for _, path := range field.From {
				if field.Name != mapping.SourceID {
					n[m][path] = append(n[m][path], field.Name)
				}
			}
		}
	}
	names := n[m][f.Path]
	switch {
	case len(names) == 0:
		return ""
	case slices.Contains(names, f.name):
		return f.name
	}
	return names[len(names)-1]
}

// countWiped takes the edits of one row.
func (s *snapshot) countWiped(fields []*vanishedField, writtenBy *MappingSummary, edits []edit) {
	if len(fields) == 0 {
		return
	}
	hadValue := map[string]bool{}
	for _, e := range edits {
		hadValue[e.name] = string(e.Old) != jsonx.Null
	}
	for _, field := range fields {
		if hadValue[s.names.of(field, writtenBy)] {
			field.wiped++
		}
	}
}

var (
	wouldBeWiped = validate.Text{
		EN: `no row has "{1}" now, so {2:} of {3:stored row|stored rows} would lose its value`,
		DE: `keine Zeile hat noch "{1}"; {2:} von {3:gespeicherten Zeile|gespeicherten Zeilen} verlören diesen Wert`,
	}
	fixRenamed = validate.Text{
		EN: `send "{1}" again, or confirm that it is now called "{2}"`,
		DE: `"{1}" wieder senden oder bestätigen, dass es jetzt "{2}" heisst`,
	}
	mapRenamed = validate.Text{
		EN: `if it is, map "{2}" in place of "{1}"; --force stores the rows without the value`,
		DE: `falls ja, "{2}" statt "{1}" mappen; --force speichert die Zeilen ohne den Wert`,
	}
)

func (s *snapshot) guardField(field *vanishedField) error {
	if field.wiped < guardRows {
		return nil
	}
	stored := 0
	for number := range s.digests {
		if s.ids.WasRead(number) && s.names.of(field, s.mappingOf(number)) != "" {
			stored++
		}
	}
	if 2*field.wiped <= stored {
		return nil
	}
	p := fieldVanished.Because(wouldBeWiped, field.Path, strconv.Itoa(field.wiped), strconv.Itoa(stored))
	moved, err := s.likelyPath(field)
	if moved != "" {
		p = p.FixedBy(fixRenamed, field.Path, moved).ForOperator(mapRenamed, field.Path, moved)
	}
	column := s.run.pipeline.mapper().Columns[field.Column]
	s.run.fire(p, check.Place{Field: column.Name, Path: column.Path, Rows: field.wiped})
	return err
}

// Each search tries every path of the first rows, so only the first few fields get one.
const pathSearches = 10

// likelyPath returns the path under which the first rows now have their stored values, or else the one with the nearest name.
func (s *snapshot) likelyPath(field *vanishedField) (string, error) {
	s.searches++
	if s.searches > pathSearches {
		return field.Nearest, nil
	}
	mapper := s.run.pipeline.mapper()
	rows, err := s.changes.store.Rows(s.run.ctx, mapper.FirstIDs())
	values := map[string][]byte{}
	for id, row := range rows {
		values[id] = jsonx.Object(row.Data)[field.name]
	}
	stored := func(id []byte) []byte { return values[string(id)] }
	if moved := mapper.FindMoved(field.Absence, stored); moved != "" {
		return moved, err
	}
	return field.Nearest, err
}
