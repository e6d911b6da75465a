package httpx

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomnomnom/linkheader"
)

// A Next is what the Link header says about the following page.
type Next struct {
	Found     bool
	Target    string // as written; it may be relative
	Malformed string // without Found: an entry that means next and breaks the grammar
}

// linkheader splits at every comma and semicolon and trims only spaces. So
// targets and quoted values are swapped for their index before it parses, and
// swapped back after.
var (
	linkLiteral = regexp.MustCompile(`<[^<>]*>|"(?:[^"\\]|\\.)*"`)
	linkMasked  = regexp.MustCompile(`<\d+>|"\d+"`)
	linkSpace   = regexp.MustCompile(`[ \t]*([;=,]|^|$)[ \t]*`)
	linkEntry   = regexp.MustCompile(`^<\d+>(;([\w!#$%&'*+.^|~-]+(=("\d+"|[^"<>;]*))?)?)*$`)
	linkRel     = regexp.MustCompile(`(?i);rel(=[^;]*)?(;|$)`)
	linkEscape  = regexp.MustCompile(`\\(.)`)
	meansNext   = regexp.MustCompile(`(?i)\brel\s*[=:]?[^\w;,]*(\w+\s+)*next($|[^\w-])|(^|[;>])\s*"?next"?\s*($|[;=:])`)
)

// NextLink finds the first rel="next" of RFC 8288 in all Link lines of the response from page.
func NextLink(lines []string, page *url.URL) Next {
	var next Next
	for _, line := range lines {
		var literals []string
		masked := linkLiteral.ReplaceAllStringFunc(line, func(literal string) string {
			literals = append(literals, literal[1:len(literal)-1])
			return literal[:1] + strconv.Itoa(len(literals)-1) + literal[len(literal)-1:]
		})
		literal := func(index string) string {
			i, err := strconv.Atoi(index)
			if err != nil || i < 0 || i >= len(literals) {
				return index
			}
			return literals[i]
		}
		for entry := range strings.SplitSeq(masked, ",") {
			tight := linkSpace.ReplaceAllString(entry, "$1")
			if !linkEntry.MatchString(tight) || strings.Contains(strings.ToLower(tight), "rel='") {
				written := linkMasked.ReplaceAllStringFunc(entry, func(m string) string { return m[:1] + literal(m[1:len(m)-1]) + m[len(m)-1:] })
				if next.Malformed == "" && meansNext.MatchString(written) {
					next.Malformed = strings.TrimSpace(line)
				}
				continue
			}
			// Of several rel parameters the first counts, and linkheader keeps the last.
			if first := linkRel.FindStringIndex(tight); first != nil {
				tight += tight[first[0]:first[1]]
			}
			for _, link := range linkheader.Parse(tight) {
				if isNext(link, literal, page) {
					return Next{Found: true, Target: strings.TrimSpace(literal(link.URL))}
				}
			}
		}
	}
	return next
}

func isNext(link linkheader.Link, literal func(string) string, page *url.URL) bool {
	for name, value := range link.Params {
		// With an anchor the link starts at another resource, unless it names this one.
		if anchor := literal(value); strings.EqualFold(name, "anchor") {
			context, err := Resolve(page, anchor)
			if err != nil || strings.Contains(anchor, "#") || Identity(context) != Identity(page) {
				return false
			}
		}
	}
	rel := linkEscape.ReplaceAllString(literal(link.Rel), "$1")
	return slices.Contains(strings.Fields(strings.ToLower(rel)), "next")
}
