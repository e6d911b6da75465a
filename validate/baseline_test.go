package validate

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const baselineJSON = `{"version":1,"known":[
	{"code":"date-invalid","field":"day","source_ids":["***","a","b"],"without_id":2},
	{"code":"link-relative","without_id":1}]}`

func TestABaselineRecordsAllButIncompleteReads(t *testing.T) {
	var recorded Baseline
	c := collector(t, Settings{Record: &recorded, Severities: map[string]Severity{"text-lost": Off}})
	add(c, LinkRelative, Place{Page: 1})
	for row, id := range []string{"b", "", "a", "hush-hush", "", "a"} {
		add(c, DateInvalid, inRow(row+1, "day", id))
	}
	add(c, TextLost, inRow(1, "title", "a"))
	add(c, PageLimit, Place{Page: 100, Incomplete: true})
	file, err := json.Marshal(&recorded)
	require.NoError(t, err)
	assert.JSONEq(t, baselineJSON, string(file))
}

func knowing(t *testing.T, examples int) *Collector {
	var baseline Baseline
	require.NoError(t, json.Unmarshal([]byte(baselineJSON), &baseline))
	return collector(t, Settings{Baseline: &baseline, Examples: examples})
}

func TestOnlyNewFindingsFail(t *testing.T) {
	withoutID := inRow(1, "day", "")
	for name, c := range map[string]struct {
		rule   *Rule
		places []Place
		known  int
	}{
		"moved to other rows":    {DateInvalid, []Place{inRow(7, "day", "b"), inRow(9, "day", "a"), inRow(1, "day", "hush-hush")}, 3},
		"another id":             {DateInvalid, []Place{inRow(1, "day", "a"), inRow(2, "day", "c")}, 1},
		"another field":          {DateInvalid, []Place{inRow(1, "end", "a")}, 0},
		"another code":           {DateAmbiguous, []Place{inRow(1, "day", "a")}, 0},
		"up to their count":      {DateInvalid, []Place{withoutID, withoutID}, 2},
		"over their count":       {DateInvalid, []Place{withoutID, withoutID, withoutID}, 2},
		"a page":                 {LinkRelative, []Place{{Page: 5}}, 1},
		"the read is incomplete": {LinkRelative, []Place{{Page: 1, Incomplete: true}}, 0},
	} {
		findings := knowing(t, 0)
		for _, at := range c.places {
			assert.Equal(t, c.rule.Severity == Error, add(findings, c.rule, at), "a known error still makes its row invalid")
		}
		f := findings.Findings()[0]
		assert.Equal(t, [2]int{len(c.places), c.known}, [2]int{f.Count, f.Known}, name)
		assert.Equal(t, c.known < len(c.places), f.Reaches(Warning), name)
	}
}

func TestKnownExamplesDoNotCrowdOutNewOnes(t *testing.T) {
	c := knowing(t, 2)
	for row, id := range []string{"a", "b", "new"} {
		c.Add(&Problem{Rule: DateInvalid, Fix: &Text{EN: "fix " + id}}, new(inRow(row+1, "day", id)))
	}
	f := c.Findings()[0]
	require.Equal(t, []int{3, 1}, exampleRows(f))
	assert.Equal(t, []bool{false, true}, []bool{f.Examples[0].Known, f.Examples[1].Known})
	assert.Equal(t, "fix new", f.Hint)
}

func TestOtherFilesAreNoBaseline(t *testing.T) {
	for file, want := range map[string]string{
		`{"version":1,"findings":[]}`: `no "known" list`, `null`: `no "known" list`, `{"version":2,"known":[]}`: "version 2", `[]`: "array",
	} {
		assert.ErrorContains(t, json.Unmarshal([]byte(file), &Baseline{}), want)
	}
	empty, err := json.Marshal(&Baseline{})
	require.NoError(t, err)
	assert.NoError(t, json.Unmarshal(empty, &Baseline{}))
}
