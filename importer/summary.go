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
		if len(column.From) > 1 {
			field.Join = column.Join
		}
		if i == mapper.ID {
			field.Type = "id"
		}
		fields = append(fields, field)
	}
	return fields
}

// fingerprint is equal for mappings that differ only in the order of their fields.
func (m MappingSummary) fingerprint() string {
	m.Fields = slices.SortedFunc(slices.Values(m.Fields), func(a, b FieldSummary) int { return strings.Compare(a.Name, b.Name) })
	data, _ := json.Marshal(m) // its only raw JSON is the defaults, which are checked
	return string(jsonx.AppendCanonical(nil, data))
}
