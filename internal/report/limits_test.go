package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/validate"
)

// faulty returns a report with that many errors and as many warnings, each with 200 long examples.
func faulty(findings int) *importer.Report {
	r := &importer.Report{Command: "lint", FailOn: validate.Error, OK: findings == 0}
	for n := range 2 * findings {
		f := validate.Finding{
			Code: "date-invalid", Severity: []validate.Severity{validate.Error, validate.Warning}[n%2], Field: fmt.Sprint("f", n/2),
			Count: 300, Message: "not a valid date", Hint: "send a date",
		}
		for row := range 200 {
			f.Examples = append(f.Examples, validate.Example{Page: 1, Row: row + 1, Detail: strings.Repeat("😀", 60)})
		}
		r.Findings = append(r.Findings, f)
	}
	return r
}

func renderMany(t *testing.T, name string, reports ...*importer.Report) string {
	many := Many{Command: "lint"}
	for i, r := range reports {
		many.Feeds = append(many.Feeds, Member{Name: fmt.Sprint("feed-", i), Report: r})
	}
	format, err := Find(name)
	require.NoError(t, err)
	var out bytes.Buffer
	require.NoError(t, format.WriteMany(&out, many, false))
	return out.String()
}

func TestGitHubGetsNoMoreThanItShows(t *testing.T) {
	one, many := render(t, "github", faulty(25), false), renderMany(t, "github", faulty(25), faulty(0), faulty(1))
	for _, out := range []string{one, many} {
		assert.Equal(t, 10, strings.Count(out, "::error "))
		assert.Equal(t, 10, strings.Count(out, "::warning "))
		assert.Equal(t, 1, strings.Count(out, "::notice "))
		for line := range strings.Lines(out) {
			text := strings.ReplaceAll(strings.SplitN(line, "::", 3)[2], "%0A", "\n")
			assert.LessOrEqual(t, characters(text), 4096)
		}
		first, _, _ := strings.Cut(out, "\n")
		assert.Contains(t, first, fmt.Sprintf("… and %d more%%0Afix: send a date", 300-strings.Count(first, "page 1")))
		assert.Contains(t, out, "date-invalid f24: not a valid date", "what has no room is named")
	}
	assert.Contains(t, one, "::error title=16 more::")
	assert.Contains(t, many, "::error title=feed-2%3A date-invalid f0::", "one feed does not take all the room")
}

func TestMarkdownThatMustBeCutKeepsTheFailedFeeds(t *testing.T) {
	var reports []*importer.Report
	for range 200 {
		reports = append(reports, &importer.Report{OK: true, Contract: make([]validate.Verdict, 30)})
	}
	out := renderMany(t, "markdown", append(reports, faulty(1))...)
	assert.LessOrEqual(t, characters(out), 65_536)
	for _, text := range []string{"| `feed-199` |", "send a date", "The rest does not fit"} {
		assert.Contains(t, out, text)
	}
}

func TestAJUnitFailureHasItsMessageInItsText(t *testing.T) {
	out := render(t, "junit", faulty(1), false)
	assert.Contains(t, out, `type="error">not a valid date, 300 rows`)
	assert.Contains(t, out, "… and 200 more")
}
