package config

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/flyo-import/flyo-import/internal/formats"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// paging reads source.next, source.total and source.paging.
func (r *reader) paging(source *node) paging.Settings {
	settings := paging.Settings{Next: r.text(source.get("next"))}
	settings.Total, settings.NoTotal = r.total(source.get("total"))
	n := source.get("paging")
	if n.empty() {
		return settings
	}
	r.keys(n, append(paging.Styles(), "start", "from", "from_header", "in", "end")...)
	settings.Style, settings.Parameter = r.pagingStyle(n)
	settings.FromZero = r.number(n.get("start"), 1, 0, 1) == 0
	settings.From = r.text(n.get("from"))
	settings.FromHeader = r.text(n.get("from_header"))
	settings.InBody = r.oneOf(n.get("in"), "query", "body") == "body"
	if end := n.get("end"); !end.empty() {
		settings.End = r.oneOf(end, paging.EndRefused, paging.EndRepeats)
	}
	r.checkPaging(source, settings)
	return settings
}

func (r *reader) total(n *node) (path string, none bool) {
	text := r.text(n)
	switch {
	case n.empty() || n.quoted:
	case strings.EqualFold(text, "false"):
		return "", true
	case strings.EqualFold(text, "true"):
		r.fail(n, "expected the path of the total, such as meta.total, or false if the body has none")
	}
	return text, false
}

func (r *reader) pagingStyle(n *node) (style, parameter string) {
	for _, member := range r.members(n) {
		if !slices.Contains(paging.Styles(), member.key) {
			continue
		}
		if style != "" {
			r.refuse(member, fmt.Sprintf("a source is paged in one way, and %s is set too", style))
		}
		style = member.key
		if parameter = r.text(member); parameter == "" {
			r.fail(member, "it needs the name of the parameter")
		}
	}
	if style == "" && n.knows(paging.Styles()...) {
		r.add(n, "it needs one of "+strings.Join(paging.Styles(), ", ")+", with the name of the parameter")
	}
	return style, parameter
}

// checkPaging refuses keys that contradict each other.
func (r *reader) checkPaging(source *node, s paging.Settings) {
	n := source.get("paging")
	if s.Next != "" && n.isKnown() && source.knows("next") {
		r.add(n, "a source is paged in one way, and source.next is set too")
	}
	if s.Style != "" && n.knows(paging.Styles()...) {
		r.checkStyleKeys(n, s.Style)
	}
	if s.Style == "cursor" && n.knows("cursor", "from", "from_header") {
		r.checkCursor(source, s)
	}
	if s.InBody {
		r.checkPagingInBody(source)
	}
}

// checkStyleKeys refuses the keys of other styles.
func (r *reader) checkStyleKeys(n *node, style string) {
	for _, only := range []struct{ key, style string }{{"start", "page"}, {"from", "cursor"}, {"from_header", "cursor"}} {
		if member := n.get(only.key); !member.empty() && style != only.style {
			r.refuse(member, fmt.Sprintf("it is for paging by %s, and this source is paged by %s", only.style, style))
		}
	}
}

func (r *reader) checkCursor(source *node, s paging.Settings) {
	n := source.get("paging")
	format := formats.Settings{Name: r.formatName(source)}
	lacksPaths := !slices.Contains(format.Kind().Keys, "next") && source.knows("format")
	switch {
	case s.From != "" && s.FromHeader != "":
		r.fail(n.get("from_header"), "the cursor comes from one place, and from is set too")
	case s.From == "" && s.FromHeader == "":
		r.add(n, "a cursor needs from, the path of the next cursor in the body, or from_header")
	case s.From != "" && lacksPaths:
		r.fail(n.get("from"), "only JSON and XML have paths; from_header names a header")
	case s.FromHeader != "" && !httpguts.ValidHeaderFieldName(s.FromHeader):
		r.fail(n.get("from_header"), `a header name is letters, digits and dashes, as in "X-Next-Cursor"`)
	}
}

func (r *reader) checkPagingInBody(source *node) {
	in := source.get("paging").get("in")
	body := source.get("body")
	isPost := r.isPost(source)
	switch {
	case !source.knows("method", "body"):
	case !isPost:
		r.fail(in, "a request has a body only with method: POST")
	case !body.empty() && body.kind != mapNode:
		r.fail(in, "source.body must have keys, so that the parameter can be one of them")
	}
}
