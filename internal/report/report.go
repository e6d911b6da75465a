// Package report renders an [importer.Report], and the other things that the
// commands print. Provider text stays text in every format.
package report

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/suggest"
)

// A Format is one way to render a report.
type Format struct {
	Name       string
	render     func(io.Writer, view) error
	renderMany func(io.Writer, manyView) error
}

var formats = []Format{
	{"text", whole(renderText), whole(renderManyText)},
	{"json", renderJSON, renderManyJSON},
	{"junit", whole(renderJUnit), whole(renderManyJUnit)},
	{"github", whole(renderGitHub), whole(renderManyGitHub)},
	{"markdown", whole(renderMarkdown), whole(renderManyMarkdown)},
	{"html", renderHTML, renderManyHTML},
}

// whole is for a format that makes all of its text before it writes any.
func whole[V view | manyView](render func(*bytes.Buffer, V) error) func(io.Writer, V) error {
	return func(w io.Writer, v V) error {
		var out bytes.Buffer
		if err := render(&out, v); err != nil {
			return err
		}
		_, err := out.WriteTo(w)
		return err
	}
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
	out := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(f.render(out, view{Report: r, colour: colour}), out.Flush())
}
