package config

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

// Flyo's validator is said to take ids up to this length.
const idLength = 32

// A Starter is what the init command knows about a feed.
type Starter struct {
	Name      string
	Location  string      // a URL, or a path relative to the config; empty for standard input
	Header    http.Header // only the names are written
	Shape     Shape
	Inference *mapping.Inference
}

// Write returns the commented config, and the variables that it needs in place of credentials.
func (s Starter) Write() (text []byte, variables []string) {
	var out bytes.Buffer
	name := func(part string) string {
		variable := strings.Trim(strings.ToUpper(notInName.ReplaceAllString(s.Name+"_"+part, "_")), "_")
		if variable == "" || variable[0] <= '9' {
			variable = "FEED_" + variable
		}
		variables = append(variables, variable)
		return "${" + variable + "}"
	}
	fmt.Fprintf(&out, "# Inferred from %s. Check the id and the types, and delete the fields that you do not need.\n", english.Plural(s.Inference.Rows, "row", ""))
	fmt.Fprintf(&out, "name: %s\n", scalar(s.Name))
	switch {
	case s.Location != "":
		fmt.Fprintf(&out, "source:\n  url: %s\n", quote(withVariables(s.Location, name)))
	case s.Shape != Shape{}:
		out.WriteString("source:\n  # url: https://api.example.com/events\n")
	default:
		out.WriteString("# source:\n#   url: https://api.example.com/events\n")
	}
	if s.Shape != (Shape{}) {
		out.WriteString("  # Flyo cannot read this source directly. Import it here, and point Flyo at flyo-import serve.\n")
	}
	for _, key := range [][2]string{{"format", s.Shape.Format}, {"rows", s.Shape.Rows}, {"next", s.Shape.Next}} {
		if key[1] != "" {
			fmt.Fprintf(&out, "  %s: %s\n", key[0], scalar(literal(key[1])))
		}
	}
	if len(s.Header) > 0 && s.Location != "" {
		out.WriteString("  headers:\n")
		for _, header := range slices.Sorted(maps.Keys(s.Header)) {
			fmt.Fprintf(&out, "    %s: \"%s\"\n", scalar(header), name(header))
		}
	}
	out.WriteString("\n# The zone of times that name none, and of the day that an instant falls on. Without it: UTC.\n# timezone: Europe/Zurich\n")
	fmt.Fprintf(&out, "\n# Types: %s. Add \"required: true\" where a value must be there.\n", strings.Join(normalize.TypeNames(), ", "))
	out.WriteString("mapping:\n")
	s.writeID(&out)
	s.writeFields(&out)
	out.WriteString("\n# Raise, lower or turn off rules; \"flyo-import explain\" lists them.\n# rules:\n#   source-id-long: error\n")
	return out.Bytes(), variables
}

var (
	notInName   = regexp.MustCompile(`[^A-Za-z0-9]+`)
	maskedValue = regexp.MustCompile(`([^?&;#=/:]*)([=:]|//)` + regexp.QuoteMeta(httpx.Mask) + `(@?)`)
	plainScalar = regexp.MustCompile(`^[\pL_/][\pL\pN_./-]*$`)
	keyword     = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// withVariables puts a variable wherever a report would mask a credential.
func withVariables(location string, name func(part string) string) string {
	return maskedValue.ReplaceAllStringFunc((*httpx.Redactor)(nil).URL(literal(location)), func(match string) string {
		parts := maskedValue.FindStringSubmatch(match)
		if parts[3] == "@" {
			return parts[1] + parts[2] + name("password") + "@"
		}
		return parts[1] + parts[2] + name(parts[1])
	})
}

func literal(text string) string { return variable.ReplaceAllString(text, "$$$0") }

// quote is Go's quoting, whose escapes YAML shares.
func quote(text string) string { return strconv.Quote(text) }

func scalar(text string) string {
	if plainScalar.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return quote(text)
}

func paths(from []string) string {
	quoted := make([]string, len(from))
	for i, path := range from {
		quoted[i] = scalar(literal(path))
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// ID returns the candidate that the config maps to source_id, or nil.
func (s Starter) ID() *mapping.Candidate {
	id, _ := s.chooseID()
	return id
}

func (s Starter) chooseID() (id *mapping.Candidate, remark string) {
	in := s.Inference
	var best *mapping.Candidate
	if len(in.Candidates) > 0 {
		best = &in.Candidates[0]
	}
	switch {
	case best != nil && best.Named && best.Unique == in.Rows:
		return best, ""
	// A few gaps or repeats are the provider's to fix, and lint will list them.
	case best != nil && best.Named && (in.Combination == nil || 10*best.Unique >= 9*in.Rows):
		return best, "It is named like an id, but has gaps or repeats; lint lists them."
	case best != nil && best.Unique == in.Rows:
		return best, "This is a guess: no field is named like an id. Make sure that it never changes for a record."
	case in.Combination != nil:
		return in.Combination, "No single field is filled and unique, but these are together. Flyo may not join fields: ask the provider for an id."
	}
	return best, "No field or combination is filled and unique, so rows will be lost. Ask the provider for an id."
}

func (s Starter) writeID(out *bytes.Buffer) {
	in := s.Inference
	fmt.Fprintf(out, "  # Candidates for source_id, the best first:\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	candidates := in.Candidates
	chosen, remark := s.chooseID()
	if in.Combination != nil && chosen == in.Combination {
		candidates = slices.Insert(slices.Clone(candidates), 0, *chosen)
	} else if in.Combination != nil {
		candidates = append(slices.Clip(candidates), *in.Combination)
	}
	for _, c := range candidates {
		_, _ = fmt.Fprintf(table, "  #   %s\tfilled %d/%d\tunique %d/%d\tlongest %d\n", paths(c.From), c.Filled, in.Rows, c.Unique, in.Rows, c.Longest)
	}
	_ = table.Flush()
	if remark != "" {
		fmt.Fprintf(out, "  # %s\n", remark)
	}
	switch {
	case chosen == nil:
		out.WriteString("  source_id: id\n")
	case chosen.Longest > idLength && (len(chosen.From) > 1 || !chosen.Named):
		fmt.Fprintf(out, "  source_id: {from: %s, hash: true} # hashed to fit Flyo's %d characters\n", paths(chosen.From), idLength)
	default:
		fmt.Fprintf(out, "  source_id: %s\n", paths(chosen.From))
	}
}

func (s Starter) writeFields(out *bytes.Buffer) {
	out.WriteString("\n")
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	for _, f := range s.Inference.Mapping.Fields {
		if f.Name == mapping.SourceID {
			continue
		}
		spec := paths(f.From)
		if f.Type != normalize.Text && f.From[0] == f.Name {
			spec = fmt.Sprintf("{type: %s}", f.Type)
		} else if f.Type != normalize.Text {
			spec = fmt.Sprintf("{from: %s, type: %s}", spec, f.Type)
		}
		_, _ = fmt.Fprintf(table, "  %s: %s\t# %s\n", scalar(f.Name), spec, cmp.Or(comment(string(s.Inference.Samples[f.Name])), "always blank"))
	}
	_ = table.Flush()
}

// comment makes a sample fit on its line, whatever it holds.
func comment(sample string) string {
	runes := []rune(sample)
	for i, r := range runes {
		if !strconv.IsPrint(r) {
			runes[i] = ' '
		}
	}
	if len(runes) > 60 {
		return string(runes[:59]) + "…"
	}
	return string(runes)
}
