// Package report renders an [importer.Report], and the other things that the
// commands print. Provider text stays text in every format.
package report

import (
	"bytes"
	"fmt"
	"io"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/suggest"
)

// A Format is one way to render a report.
type Format struct {
	Name       string
	render     func(*bytes.Buffer, view) error
	renderMany func(*bytes.Buffer, manyView) error
}

var formats = []Format{
	{"text", renderText, renderManyText},
	{"json", renderJSON, renderManyJSON},
	{"junit", renderJUnit, renderManyJUnit},
	{"github", renderGitHub, renderManyGitHub},
	{"markdown", renderMarkdown, renderManyMarkdown},
	{"html", renderHTML, renderManyHTML},
}

// Formats returns the names of the formats.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.Name
	}
	return names
}

// Find returns a format by its name.
func Find(name string) (Format, error) {
	for _, f := range formats {
		if f.Name == name {
			return f, nil
		}
	}
	return Format{}, fmt.Errorf("unknown format %q%s", name, suggest.OneOf(name, Formats()))
}

// Write renders a report. Only text has colour.
func (f Format) Write(w io.Writer, r *importer.Report, colour bool) error {
	var out bytes.Buffer
	if err := f.render(&out, view{Report: r, colour: colour}); err != nil {
		return err
	}
	_, err := out.WriteTo(w)
	return err
}
