package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func collector(t *testing.T, settings Settings) *Collector {
	c, err := NewCollector(settings, strings.NewReplacer("hush-hush", "***").Replace)
	require.NoError(t, err)
	return c
}

func add(c *Collector, rule *Rule, at Place) bool {
	return c.Add(new(rule.Because(Text{EN: "why", DE: "warum"})), &at)
}

func inRow(row int, field, id string) Place {
	return Place{Page: 1, Row: row, Field: field, ID: []byte(id)}
}

func summary(c *Collector) (lines []string) {
	for _, f := range c.Findings() {
		lines = append(lines, fmt.Sprintf("%s %s [%s] %d %s", f.Severity, f.Code, f.Field, f.Count, f.Unit))
	}
	return lines
}

func TestFindingsAreGroupedByCodeAndField(t *testing.T) {
	c := collector(t, Settings{})
	assert.Equal(t, []Finding{}, c.Findings(), "a list in JSON, not null")
	add(c, TextLost, inRow(1, "title", "a"))
	add(c, DateInvalid, inRow(1, "to", "a"))
	add(c, DateInvalid, inRow(2, "from", "b"))
	add(c, DateInvalid, inRow(3, "to", "c"))
	add(c, LinkRelative, Place{Page: 1})
	add(c, LinkRelative, Place{Page: 2})
	add(c, TotalMismatch, Place{Rows: 1340})
	assert.Equal(t, []string{
		"error total-mismatch [] 1340 row", "error date-invalid [from] 1 row", "error date-invalid [to] 2 row",
		"warning link-relative [] 2 page", "warning text-lost [title] 1 row",
	}, summary(c))
}

func TestSeverityDecidesTheRowAndTheClause(t *testing.T) {
	for _, c := range []struct {
		rule      *Rule
		set, want Severity
		status    Status
	}{
		{DatetimeNotISO, "", Error, Fail},
		{DatetimeNotISO, Warning, Warning, Fail},
		{DatetimeNotISO, Off, Off, NotChecked},
		{DatetimeNoZone, "", Warning, Pass},
		{DatetimeNoZone, Error, Error, Fail},
		{DatetimeNoZone, Off, Off, Pass},
		{ValueType, "", Error, Fail},
	} {
		settings := Settings{}
		if c.set != "" {
			settings.Severities = map[string]Severity{c.rule.Code: c.set}
		}
		findings := collector(t, settings)
		findings.Checked(ClauseArray)
		findings.Checked(ClauseDatetimes)
		assert.Equal(t, c.want == Error, add(findings, c.rule, Place{Row: 1, Field: "at", Clause: ClauseDatetimes}))
		var want []string
		if c.want != Off {
			want = []string{fmt.Sprintf("%s %s [at] 1 row", c.want, c.rule.Code)}
		}
		assert.Equal(t, want, summary(findings))
		assert.Equal(t, []Verdict{
			{"content-type", NotChecked}, {"array", Pass}, {"source-id", NotChecked}, {"pagination", NotChecked},
			{"files", NotChecked}, {"dates", NotChecked}, {"datetimes", c.status},
		}, findings.Contract(), "%s as %q", c.rule.Code, c.set)
	}

	c := collector(t, Settings{Severities: map[string]Severity{"datetime-not-iso": Off}})
	add(c, DateInvalid, Place{Clause: ClauseDatetimes})
	add(c, DatetimeNotISO, Place{Clause: ClauseDatetimes})
	assert.Contains(t, c.Contract(), Verdict{ClauseDatetimes, Fail}, "a rule that is off does not undo a failure")
}

func TestBadSeveritiesAreRefused(t *testing.T) {
	for want, severities := range map[string]map[string]Severity{
		`did you mean "text-lost"?`:   {"text-lots": Off},
		"takes error, warning or off": {"text-lost": "info"},
		"cannot be set to warning":    {"date-invalid": Warning},
		"cannot be set to off":        {"page-limit": Off},
	} {
		_, err := NewCollector(Settings{Severities: severities}, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestCountsAreExactHoweverFewExamplesAreKept(t *testing.T) {
	for limit, want := range map[int][]int{0: nil, 2: {1, 2}, 9: {1, 2, 3}, -1: {1, 2, 3}} {
		c := collector(t, Settings{Examples: limit})
		for row := range 3 {
			add(c, DateInvalid, inRow(row+1, "day", ""))
		}
		f := c.Findings()[0]
		assert.Equal(t, 3, f.Count)
		assert.NotNil(t, f.Examples)
		assert.Equal(t, want, exampleRows(f))
	}
}

func exampleRows(f Finding) (rows []int) {
	for _, example := range f.Examples {
		rows = append(rows, example.Row)
	}
	return rows
}

func TestAFindingNamesTheCauseAndTheRightValue(t *testing.T) {
	for lang, want := range map[Lang][2]string{English: {": why", `: "2026-04-12", not "12.4.26"`}, German: {": warum", `: "2026-04-12" statt "12.4.26"`}} {
		c := collector(t, Settings{Lang: lang})
		add(c, RequestFailed, Place{Page: 1})
		c.Add(new(Problem{Rule: DateNotISO}.Sending("2026-04-12")), &Place{Row: 1, Field: "day", Value: []byte(`"12.4.26"`)})
		assert.Equal(t, RequestFailed.Message.In(lang)+want[0], c.Findings()[0].Message)
		assert.Equal(t, DateNotISO.Fix.In(lang)+want[1], c.Findings()[1].Hint)
	}
}

func TestExamplesAreCopiedRedactedAndCut(t *testing.T) {
	c := collector(t, Settings{Examples: -1})
	start := strings.Repeat("ü", 296) // the cut falls within the credential
	for _, value := range []string{`{"hush-hush": ["hush\u002dhush", 1.50]}`, `"` + start + `hush-hush and more"`} {
		at := Place{Page: 2, Row: 3, URL: "u", Field: "f", Path: "hush-hush", ID: []byte("id-hush-hush"), Value: []byte(value)}
		c.Add(new(TextLost.Because(Text{EN: "{1}"}, start+"hush-hush and more").Sending("hush-hush")), &at)
		clear(at.ID)
		clear(at.Value)
	}
	want := Example{Page: 2, URL: "u", Row: 3, SourceID: "id-***", Value: []byte(`{"***":["***",1.50]}`), Detail: start + "*** …", Send: "***"}
	cut := want
	cut.Value = []byte(`"` + start + `*** …"`)
	f := c.Findings()[0]
	assert.Equal(t, []Example{want, cut}, f.Examples)
	assert.NotContains(t, f.Path+f.Message+f.Hint, "hush")
}

func TestReaches(t *testing.T) {
	for severity, want := range map[Severity][3]bool{Error: {true, true, false}, Warning: {false, true, false}} {
		f := Finding{Severity: severity, Count: 2, Known: 1}
		assert.Equal(t, want, [3]bool{f.Reaches(Error), f.Reaches(Warning), f.Reaches(Off)})
		f.Known = 2
		assert.False(t, f.Reaches(Warning))
	}
}
