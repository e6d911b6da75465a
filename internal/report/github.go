package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// renderGitHub writes workflow commands. Every line is one, since the runner
// looks for its older ##[…] commands anywhere in a line that is not.
func renderGitHub(out *bytes.Buffer, v view) error {
	command := func(level, title string, lines ...string) {
		fmt.Fprintf(out, "::%s title=%s::%s\n", level, githubProperty.Replace(title), githubData.Replace(strings.Join(lines, "\n")))
	}
	annotate := func(findings []validate.Finding, prefix string) {
		for _, f := range findings {
			if f.Known < f.Count {
				head := Printable(f.Message) + ", " + v.count(f)
				command(string(f.Severity), prefix+title(f), append([]string{head}, v.plain(f)...)...)
			}
		}
	}
	annotate(v.shownFindings(), "")
	summary := []string{v.mark() + " " + Printable(v.verdict())}
	if next, found := v.onceFixed(); found {
		annotate(next.shownFindings(), v.say("once fixed: ", "danach: "))
		summary = append(summary, Printable(next.onceFixedVerdict()))
	}
	command("notice", Printable("flyo-import "+v.Command+" "+v.Feed), slices.Concat(summary, v.notes(), v.plainDiff())...)
	return nil
}
