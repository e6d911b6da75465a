//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// BenchmarkXML imports one file of 100 MB.
func BenchmarkXML(b *testing.B) {
	path := b.TempDir() + "/events.xml"
	file, err := os.Create(path)
	require.NoError(b, err)
	out := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(1, 1))
	fmt.Fprintln(out, "<export><events>")
	for n, size := 0, 0; size < 100e6; n++ {
		event := benchElement([]byte(benchRow(random, n, false)))
		size += len(event)
		fmt.Fprint(out, event)
	}
	fmt.Fprintln(out, "</events></export>")
	require.NoError(b, cmp.Or(out.Flush(), file.Close()))

	var p *project
	config := "source: {format: xml, rows: events.event}\n" + benchMapping
	measure(b, "first-import", func() []string { p = newProject(b, "", config); return p.measured("import", path, "--files=skip") })
	measure(b, "unchanged-import", func() []string { return p.measured("import", path, "--files=skip") })
}

func benchElement(row []byte) string {
	text := func(path string) string { return html.EscapeString(jsonx.String(jsonx.At(row, path))) }
	var event strings.Builder
	event.WriteString("<event>\n")
	for _, name := range []string{"id", "title", "text", "day", "starts_at", "image"} {
		fmt.Fprintf(&event, "  <%s>%s</%[1]s>\n", name, text(name))
	}
	fmt.Fprintf(&event, "  <venue lat=%q lon=%q><name>%s</name></venue>\n", text("venue.lat"), text("venue.lon"), text("venue.name"))
	event.WriteString("  <tag>musik</tag><tag>familie</tag>\n</event>\n")
	return event.String()
}
