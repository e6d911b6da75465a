package report

import (
	_ "embed"
	"html/template"
	"io"
	"sync"
)

//go:embed html.tmpl
var htmlSource string

var htmlTemplates = sync.OnceValue(func() *template.Template { return template.Must(template.New("one").Parse(htmlSource)) })

func renderHTML(out io.Writer, v view) error { return htmlTemplates().Execute(out, v.fixList()) }

// A manyPage has a line for each feed, and then the fix list of each that has a report.
type manyPage struct {
	fixList
	Feeds []feedSection
}

type feedSection struct {
	Label, Class, Verdict string
	List                  *fixList
}

func renderManyHTML(out io.Writer, v manyView) error {
	page := manyPage{fixList: v.words.emptyFixList()}
	page.Verdict = v.verdict()
	for i, row := range v.verdictTable(v.members).Rows {
		feed := feedSection{Label: row[0].Text, Class: row[1].Class, Verdict: row[1].Text}
		if m := v.members[i]; m.Report != nil {
			feed.List = new(m.fixList())
		}
		page.Feeds = append(page.Feeds, feed)
	}
	return htmlTemplates().ExecuteTemplate(out, "many", page)
}

// WriteStyle writes the style element of the HTML report, for other pages that are to look like it.
func WriteStyle(w io.Writer) error { return htmlTemplates().ExecuteTemplate(w, "style", nil) }
