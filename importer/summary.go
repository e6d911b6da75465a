package importer

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

// summarize returns a mapping's fields as a report shows them, and as a store keeps them.
func summarize(mapper *mapping.Mapper, redactor *httpx.Redactor) []FieldSummary {
	fields := []FieldSummary{}
	for i, column := range mapper.Columns {
		field := FieldSummary{
			Name: column.Name, From: column.From, Type: string(column.Type),
			Hash: column.Hash, Required: column.Required, DayFirst: column.DayFirst,
			Default: jsonx.Rewrite(column.Default, redactor.Text), URL: redactor.URL(column.URL),
		}
		field.addRepairs(column, redactor)
		if i == mapper.ID {
			field.Type = "id"
		}
		fields = append(fields, field)
	}
	return fields
}

func (f *FieldSummary) addRepairs(column mapping.Column, redactor *httpx.Redactor) {
	f.First = column.First
	f.List = column.List
	f.Split = column.Split
	f.Base = redactor.URL(column.Base)
	for _, blank := range column.Blank {
		f.Blank = append(f.Blank, jsonx.Rewrite(blank, redactor.Text))
	}
	if column.Joins() {
		f.Join = column.Join
	}
	if column.Zone != nil {
		f.Timezone = column.Zone.String()
	}
	if column.Readable {
		f.HTML = "text"
	}
	if column.Decimal != 0 {
		f.Decimal = string(column.Decimal)
	}
}

// field returns the zero value for a name that the mapping does not have.
func (m MappingSummary) field(name string) FieldSummary {
	if i := slices.IndexFunc(m.Fields, func(f FieldSummary) bool { return f.Name == name }); i >= 0 {
		return m.Fields[i]
	}
	return FieldSummary{}
}

func (m MappingSummary) hasSameID(other MappingSummary) bool {
	idOf := func(m MappingSummary) MappingSummary {
		return MappingSummary{Fields: []FieldSummary{m.field(mapping.SourceID)}}
	}
	return idOf(m).Equal(idOf(other))
}

// Equal reports whether two mappings differ at most in the order of their fields.
func (m MappingSummary) Equal(other MappingSummary) bool {
	return m.fingerprint() == other.fingerprint()
}

func (m MappingSummary) fingerprint() string {
	m.Fields = slices.SortedFunc(slices.Values(m.Fields), func(a, b FieldSummary) int { return strings.Compare(a.Name, b.Name) })
	data, _ := json.Marshal(m) // its only raw JSON is the defaults, which are checked
	return string(jsonx.AppendCanonical(nil, data))
}
