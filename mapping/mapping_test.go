package mapping

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flyo-import/flyo-import/normalize"
)

func TestUnusableMappingsAreRefused(t *testing.T) {
	withDefault := func(kind normalize.Type, value string) []Field {
		return []Field{id, {Name: "a", Type: kind, Default: json.RawMessage(value)}}
	}
	for _, c := range []struct {
		want   string
		fields []Field
	}{
		{"has no source_id", nil},
		{"has no source_id", []Field{{Name: "id"}}},
		{`"a" is mapped twice`, []Field{id, {Name: "a"}, {Name: "a"}}},
		{"needs a name", []Field{id, {From: []string{"a"}}}},
		{"empty step", []Field{id, {Name: "a", From: []string{"b..c"}}}},
		{"empty step", []Field{id, {Name: "a", From: []string{"b", "c."}}}},
		{"empty step", []Field{id, {Name: "a", From: []string{""}}}},
		{`did you mean "date"?`, []Field{id, {Name: "a", Type: "dat"}}},
		{"no type and no default", []Field{{Name: SourceID, Type: normalize.Date}}},
		{"no type and no default", []Field{{Name: SourceID, Default: json.RawMessage(`"x"`)}}},
		{"hash is for source_id", []Field{id, {Name: "a", Hash: true}}},
		{"day_first is for", []Field{id, {Name: "a", DayFirst: new(true)}}},
		{"February 2026 has 28 days", withDefault(normalize.Date, `"2026-02-30"`)},
		{"no valid image", withDefault(normalize.Image, `"a.jpg"`)},
		{"no valid text", withDefault(normalize.Text, `[]`)},
		{"not valid JSON", withDefault(normalize.Raw, `{`)},
		{"not valid JSON", withDefault(normalize.Text, "\"\xe4\"")},
		{"not valid JSON", withDefault(normalize.Raw, `["\ud83c"]`)},
	} {
		_, err := New(Mapping{Fields: c.fields})
		assert.ErrorContains(t, err, c.want)
	}
}
