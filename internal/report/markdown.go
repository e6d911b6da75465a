package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

func renderMarkdown(out *bytes.Buffer, v view) error {
	list := v.fixList()
	fmt.Fprintf(out, "# %s\n\n**%s %s**\n", list.Title, list.Mark, markdownText(list.Verdict))
	for _, note := range list.Notes {
		fmt.Fprintf(out, "\n%s\n", markdownText(note))
	}
	fmt.Fprintf(out, "\n## %s\n", list.Contract.Title)
	markdownTable(out, list.Contract)

	if len(list.Problems) > 0 {
		fmt.Fprintf(out, "\n## %s\n", list.ProblemsTitle)
	}
	for i, p := range list.Problems {
		key := ""
		if p.Key != "" {
			key = markdownCode(p.Key) + ": "
		}
		fmt.Fprintf(out, "\n### %d. %s%s\n\n%s · %s · `%s`\n\n%s\n", i+1, key, markdownText(p.Table.Title), p.Severity, p.Count, p.Code, markdownText(p.Meaning))
		markdownTable(out, p.Table)
		if p.More != "" {
			fmt.Fprintf(out, "\n%s\n", p.More)
		}
		fmt.Fprintf(out, "\n**%s:** %s\n", list.FixLabel, markdownText(p.Fix))
	}
	if len(list.Tallies) > 0 {
		fmt.Fprintf(out, "\n## %s\n\n`%s`\n", list.Changes.Title, strings.Join(list.Tallies, "` `"))
		markdownTable(out, list.Changes)
	}
	if len(list.Inferred.Rows) > 0 {
		fmt.Fprintf(out, "\n## %s\n", list.Inferred.Title)
		markdownTable(out, list.Inferred)
	}
	fmt.Fprintf(out, "\n---\n\n%s\n", list.Footer)
	return nil
}

func markdownTable(out *bytes.Buffer, s section) {
	if len(s.Rows) == 0 {
		return
	}
	fmt.Fprintf(out, "\n| %s |\n|%s\n", strings.Join(s.Columns, " | "), strings.Repeat("---|", len(s.Columns)))
	for _, row := range s.Rows {
		for _, c := range row {
			text := markdownText(c.Text)
			if c.Code && c.Text != "" {
				text = strings.ReplaceAll(markdownCode(c.Text), "|", `\|`)
			}
			fmt.Fprintf(out, "| %s ", text)
		}
		out.WriteString("|\n")
	}
}

var (
	// Also what would become a link, a mention or a formula on GitHub and GitLab.
	markdownSpecial = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#@$]")
	bareLink        = regexp.MustCompile(`(?i)\b(?:[a-z]+://|www\.)[^\s"<>]*[^\s"<>.,;)]|[\w.+-]*@[\w-]+(?:[./][\w-]+)*`)
)

// markdownText keeps text literal. Escapes do not stop a renderer from linking
// a bare URL or an address, so those go into code spans.
func markdownText(text string) string {
	var out strings.Builder
	start := 0
	for _, link := range bareLink.FindAllStringIndex(text, -1) {
		if link[0] == start && start > 0 {
			out.WriteByte(' ') // two spans that touch would read as one
		}
		out.WriteString(markdownSpecial.ReplaceAllString(text[start:link[0]], `\$0`))
		out.WriteString(strings.ReplaceAll(markdownCode(text[link[0]:link[1]]), "|", `\|`))
		start = link[1]
	}
	return out.String() + markdownSpecial.ReplaceAllString(text[start:], `\$0`)
}

func markdownCode(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || strings.HasPrefix(text, " ") && strings.HasSuffix(text, " ") {
		text = " " + text + " "
	}
	return fence + text + fence
}
