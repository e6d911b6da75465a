package normalize

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the zones must not depend on the host

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func TestMain(m *testing.M) {
	// The same cases on every run. The command line is parsed later, so it can ask for others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var zurich, newYork = zone("Europe/Zurich"), zone("America/New_York")

func zone(name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return location
}

// What read gives in place of a stored string.
const (
	null       = "(null)"
	unreadable = "(unreadable)"
)

// readJSON returns the stored JSON of a value, and the sorted codes of its problems.
func readJSON(n *Normalizer, value string) (stored, codes string) {
	out, problems := n.Append([]byte("kept"), []byte(value))
	var all []string
	for _, p := range problems {
		all = append(all, p.Rule.Code)
	}
	slices.Sort(all)
	return strings.TrimPrefix(string(out), "kept"), strings.Join(all, " ")
}

// read is readJSON from string to string.
func read(t require.TestingT, n *Normalizer, text string) (stored, codes string) {
	value, codes := readJSON(n, string(jsonx.Quote(text)))
	switch value {
	case "":
		return unreadable, codes
	case "null":
		return null, codes
	}
	require.NoError(t, json.Unmarshal([]byte(value), &stored), "stored form of %q", text)
	return stored, codes
}

type row struct{ in, stored, codes string }

// verify sends all rows through one normalizer, so that a buffer left dirty shows.
func verify(t *testing.T, n *Normalizer, rows []row) {
	t.Helper()
	for _, want := range rows {
		got := row{in: want.in}
		got.stored, got.codes = read(t, n, want.in)
		assert.Equal(t, want, got)
	}
}

// checkJSON is check with JSON on both sides.
func checkJSON(t *testing.T, n *Normalizer, rows []row) {
	t.Helper()
	for _, want := range rows {
		got := row{in: want.in}
		got.stored, got.codes = readJSON(n, want.in)
		assert.Equal(t, want, got, "type %s", n.Type)
	}
}

func firstProblem(t *testing.T, n *Normalizer, text string) validate.Problem {
	t.Helper()
	_, problems := n.Append(nil, jsonx.Quote(text))
	require.NotEmpty(t, problems, text)
	return problems[0]
}

func TestBlankIsNullAndContainersAreErrors(t *testing.T) {
	for _, kind := range []Type{"", Text, Textarea, Date, Datetime, File, Image} {
		checkJSON(t, &Normalizer{Type: kind}, []row{
			{``, `null`, ""},
			{`null`, `null`, ""},
			{`""`, `null`, ""},
			{`"   "`, `null`, ""},
			{`" \t\r\n"`, `null`, ""},
			{`"\u00a0\u202f\u2007\ufeff"`, `null`, ""},
			{"\"\u00a0\"", `null`, ""},
			{`{}`, ``, "value-type"},
			{`{"a":1}`, ``, "value-type"},
			{`[]`, ``, "value-type"},
			{`["2026-04-12"]`, ``, "value-type"},
		})
	}
}

func TestRawComparesAsJSON(t *testing.T) {
	checkJSON(t, &Normalizer{Type: Raw}, []row{
		{``, `null`, ""},
		{`null`, `null`, ""},
		{`""`, `""`, ""},
		{`" "`, `" "`, ""},
		{`[]`, `[]`, ""},
		{`{ }`, `{}`, ""},
		{`false`, `false`, ""},
		{`"<b>a</b> &amp; \r\n"`, `"<b>a</b> &amp; \r\n"`, ""},
		{`"\u00fc\/"`, `"ü/"`, ""},
		{`{"b": [2, 1], "a": {"d": null, "c": 0}}`, `{"a":{"c":0,"d":null},"b":[2,1]}`, ""},
		{`{"a":1,"\u0061":2}`, `{"a":2}`, ""},
		{`[9007199254740993, 1.0, 1.50, 1E3, -0]`, `[9007199254740993,1.0,1.50,1E3,-0]`, ""},
	})
}

func TestParseType(t *testing.T) {
	for name, want := range map[string]Type{
		"text": Text, "textarea": Textarea, "date": Date, "datepicker": Date, "datetime": Datetime,
		"datetimepicker": Datetime, "file": File, "image": Image, "raw": Raw,
	} {
		got, err := ParseType(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := ParseType("imgae")
	assert.ErrorContains(t, err, `did you mean "image"?`)
	_, err = ParseType("geometry")
	assert.ErrorContains(t, err, "text, textarea, date, datetime, file, image, number, boolean, raw")
}

var usualValues = []struct {
	name      string
	kind      Type
	value     string
	allocates bool
}{
	{"text/plain", Text, `"Sommerfestival am See mit Musik, Essen und einem Feuerwerk in Zürich"`, false},
	{"text/escapes", Text, `"Rock & Roll: \"l'été\"\nam See"`, false},
	{"text/tags", Text, `"<p>Ein <strong>Fest</strong> am <a href=\"https://example.org/?a=1\">See</a>.</p>\n<p>Eintritt frei</p>"`, false},
	{"text/bluemonday", Text, `"<p>Ein Fest</p><script>track()</script>"`, true},
	{"date/iso", Date, `"2026-04-12"`, false},
	{"date/dotted", Date, `"12.04.2026"`, true},
	{"datetime/utc", Datetime, `"2026-04-12T15:30:00.000Z"`, false},
	{"datetime/offset", Datetime, `"2026-04-12T15:30:00+02:00"`, false},
	{"datetime/timestamp", Datetime, `1776007800`, false},
	{"image/plain", Image, `"https://cdn.example.org/images/2026/lake.jpg"`, false},
	{"raw/number", Raw, `12.50`, false},
	{"raw/object", Raw, `{"lng":8.54,"lat":47.37,"tags":["a","b"]}`, true},
}

func TestUsualValuesAllocateNothing(t *testing.T) {
	for _, usual := range usualValues {
		if !usual.allocates {
			n, value, dst := &Normalizer{Type: usual.kind}, []byte(usual.value), make([]byte, 0, 1024)
			assert.Zero(t, testing.AllocsPerRun(10, func() { n.Append(dst, value) }), usual.name)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, usual := range usualValues {
		b.Run(usual.name, func(b *testing.B) {
			n, value, dst := &Normalizer{Type: usual.kind}, []byte(usual.value), make([]byte, 0, 1024)
			b.SetBytes(int64(len(value)))
			b.ReportAllocs()
			for b.Loop() {
				n.Append(dst, value)
			}
		})
	}
}
