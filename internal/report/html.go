package report

import (
	"bytes"
	_ "embed"
	"html/template"
)

//go:embed html.tmpl
var htmlPage string

func renderHTML(out *bytes.Buffer, v view) error {
	page, err := template.New("page").Parse(htmlPage)
	if err != nil {
		return err
	}
	return page.Execute(out, v.fixList())
}
