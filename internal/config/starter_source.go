package config

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// writeSource gets the variable for each credential from name.
func (s Starter) writeSource(out *bytes.Buffer, name func(part string) string) {
	switch {
	case s.Location != "":
		fmt.Fprintf(out, "source:\n  url: %s\n", quote(withVariables(s.Location, name)))
	case s.Shape != Shape{}:
		out.WriteString("source:\n  # url: https://api.example.com/events\n")
	default:
		out.WriteString("# source:\n#   url: https://api.example.com/events\n")
	}
	if s.Shape != (Shape{}) {
		out.WriteString("  # Flyo cannot read this source directly. Import it here, and point Flyo at flyo-import serve.\n")
	}
	key := func(name, value string) {
		if value != "" {
			fmt.Fprintf(out, "  %s: %s\n", name, scalar(literal(value)))
		}
	}
	if s.Location != "" {
		key("ca_cert", s.CACert)
	}
	key("format", s.Shape.Format.Name)
	key("encoding", s.Shape.Format.Encoding)
	if len(s.OtherRows) > 0 {
		fmt.Fprintf(out, "  # This is a guess. The rows might also be at: %s\n", comment(strings.Join(s.OtherRows, ", ")))
	}
	key("rows", s.Shape.Format.Rows)
	key("total", s.Shape.Paging.Total)
	key("next", s.Shape.Paging.Next)
	s.writePaging(out)
	if s.HasHeaders() {
		out.WriteString("  headers:\n")
		for _, header := range slices.Sorted(maps.Keys(s.Header)) {
			fmt.Fprintf(out, "    %s: \"%s\"\n", scalar(header), name(header))
		}
	}
}

// HasHeaders reports whether the config has headers, each with a variable for its value.
func (s Starter) HasHeaders() bool { return len(s.Header) > 0 && s.Location != "" }

const pagingToFillIn = `  # No way to them was found. Look up the API's paging, and fill in one of these:
  # paging: {page: NAME}                # the parameter that takes the page number; add start: 0 if it counts from 0
  # paging: {offset: NAME}              # the parameter that takes the number of rows read so far
  # paging: {cursor: NAME, from: PATH}  # the parameter that takes the cursor, and where a page has the next one
`

func (s Starter) writePaging(out *bytes.Buffer) {
	if paging := s.Shape.Paging; paging.Style != "" {
		keys := []string{paging.Style + ": " + scalar(literal(paging.Parameter))}
		if paging.FromZero {
			keys = append(keys, "start: 0")
		}
		if paging.From != "" {
			keys = append(keys, "from: "+scalar(literal(paging.From)))
		}
		if paging.FromHeader != "" {
			keys = append(keys, "from_header: "+scalar(paging.FromHeader))
		}
		fmt.Fprintf(out, "  paging: {%s}\n", strings.Join(keys, ", "))
	}
	if s.Shape.MaxPages > 0 {
		fmt.Fprintf(out, "  max_pages: %d # without it, links are followed for 100 pages\n", s.Shape.MaxPages)
	}
	if s.CanParallel {
		out.WriteString("  # parallel: 4 # fetches so many pages at a time, if the provider allows it\n")
	}
	if spare := s.SparePaging; spare.Style != "" {
		out.WriteString("  # All rows fit on one page today. The server pages its rows, and may not say so when there are more.\n")
		out.WriteString("  # Flyo would then read only the first page. To read them all here:\n")
		fmt.Fprintf(out, "  # paging: {%s: %s}\n", spare.Style, comment(scalar(literal(spare.Parameter))))
	}
	if s.Unfollowed != "" {
		fmt.Fprintf(out, "  # There may be more pages (%s).\n%s", comment(s.Unfollowed), pagingToFillIn)
	}
}
