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

// fingerprint is equal for mappings that differ only in the order of their fields.
func (m MappingSummary) fingerprint() string {
	m.Fields = slices.SortedFunc(slices.Values(m.Fields), func(a, b FieldSummary) int { return strings.Compare(a.Name, b.Name) })
	data, _ := json.Marshal(m) // its only raw JSON is the defaults, which are checked
	return string(jsonx.AppendCanonical(nil, data))
}
