package importer

import (
	"strconv"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// This file says what a change of the mapping means for the rows that an earlier one has written.

// Outdates reports whether a row of an earlier mapping has a field that this one has removed, renamed or retyped.
func (m MappingSummary) Outdates(earlier MappingSummary) bool {
	now := m.shapes()
	for name, before := range earlier.shapes() {
		if now[name] != before {
			return true
		}
	}
	return false
}

// A shape is what kind of values a field has.
type shape struct {
	kind normalize.Type
	list bool
}

func (m MappingSummary) shapes() map[string]shape {
	shapes := map[string]shape{}
	for _, f := range m.Fields {
		if f.Name != mapping.SourceID {
			shapes[f.Name] = shape{normalize.Type(f.Type), f.List}
		}
	}
	return shapes
}

// A remapping is how the run's mapping differs from an earlier one.
type remapping struct {
	outdates    bool
	hasNewFiles bool // a field has become a file or an image, so its values have not been checked as such
}

// since takes nil for the run's own mapping.
func (c *changeList) since(earlier *MappingSummary) remapping {
	if earlier == nil || earlier == c.mapping {
		return remapping{}
	}
	change, isKnown := c.remappings[earlier]
	if isKnown {
		return change
	}
	change.outdates = c.mapping.Outdates(*earlier)
	before := earlier.shapes()
	for name, now := range c.mapping.shapes() {
		change.hasNewFiles = change.hasNewFiles || now.kind.IsFile() && before[name].kind != now.kind
	}
	c.remappings[earlier] = change
	return change
}

var (
	rowsOutdated   = check.Rule("rows-outdated")
	keptFromBefore = validate.Text{
		EN: "{1:stored row was|stored rows were} not written again since a field was removed, renamed or retyped",
		DE: "{1:gespeicherte Zeile wurde|gespeicherte Zeilen wurden} nicht neu geschrieben, seit ein Feld entfernt, umbenannt oder umtypisiert wurde",
	}
)

func (r *run) reportOutdated(rows int) {
	if rows > 0 && !r.storesNothing() {
		r.findings.Add(new(rowsOutdated.Because(keptFromBefore, strconv.Itoa(rows))), &check.Place{Rows: rows})
	}
}
