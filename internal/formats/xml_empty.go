package formats

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/suggest"
	"github.com/flyo-import/flyo-import/validate"
)

// XML has no [], so a list without rows looks much like a wrong path or a failure. This file tells them apart.

var errorRoot = regexp.MustCompile(
	`^(errors?(response)?|fault|(service)?exception(report)?|fehler|maintenance|(service)?unavailable)$`)

// withoutRows returns what surrounds the rows of a document that has none. The problem is nil if it is an empty list.
func (d *document) withoutRows() ([]byte, *validate.Problem) {
	body := d.around.json(nil, nil)
	if errorRoot.MatchString(envelope.Fold(d.root.local)) {
		body = slices.Concat([]byte(`{"error":`), body, []byte("}"))
		return body, new(d.noRows(body, nil))
	}
	candidates := d.outline.candidates()
	if d.isEmptyFeed(candidates) || d.isEmptyList(body, candidates) {
		return d.around.json(d.path, nil), nil
	}
	return body, new(d.noRows(body, candidates))
}

// isEmptyFeed is true of RSS or Atom without items. Its header has elements with fields too, so only a list speaks against it.
func (d *document) isEmptyFeed(candidates []candidate) bool {
	if d.rowsAt == "" || d.rowsAt != feedRows[d.root.local] {
		return false
	}
	header := d.outline.root.byName["channel"]
	if d.root.local == "feed" && d.outline.root.byName["title"] != nil {
		header = d.outline.root
	}
	mayBeRows := func(c candidate) bool {
		isExtension := c.parent == header && strings.Contains(c.name, ":")
		isInHeaderField := c.parent != header && c.parent != d.outline.root && !c.hasID()
		isNamedSo := recordName.MatchString(envelope.Fold(c.name))
		return isNamedSo || c.isList() && !c.isAside && !isExtension && !isInHeaderField
	}
	return header != nil && !slices.ContainsFunc(candidates, mayBeRows)
}

// isEmptyList is true if the element for the rows is there, with nothing in it but what is about paging.
func (d *document) isEmptyList(body []byte, candidates []candidate) bool {
	if d.rowsAt == "" {
		return false
	}
	parentPath := d.path[:len(d.path)-1]
	parent := d.around.at(parentPath)
	if parent == nil || len(parent.text) > 0 || envelope.Message(body) != "" {
		return false
	}
	mayBeRows := func(c candidate) bool {
		isInParent := slices.Equal(jsonx.Steps(c.parent.path), parentPath)
		return !c.isAside && (c.isList() || isInParent)
	}
	if slices.ContainsFunc(candidates, mayBeRows) {
		return false
	}
	hasChildren := slices.ContainsFunc(parent.members, func(n *node) bool { return !isAttribute(n.name) })
	facts := envelope.Read(envelope.Response{JSON: body, Rows: d.rowsAt})
	isAboutPaging := facts.Total() != nil || len(facts.Positions) > 0 || facts.SuggestsEnd(0)
	return !hasChildren || isAboutPaging
}

func (d *document) noRows(body []byte, candidates []candidate) validate.Problem {
	p := notArray.Because(noElementAt, d.rowsAt, d.root.name).FixedBy(fixElementsAt, d.rowsAt)
	if d.rowsAt == "" {
		p = notArray.Because(notAFeed, d.root.name).FixedBy(fixElements)
	}
	if len(candidates) > 0 {
		return p.ForOperator(setRowsTo, d.likeliest(candidates))
	}
	if message := envelope.Message(body); message != "" {
		p.Detail = noElementButMessage.With(message)
		return p.ForOperator(validate.Text{}) // the config is not at fault
	}
	return p.ForOperator(setRows)
}

// likeliest prefers a list whose path the configured one may be a misspelling of.
func (d *document) likeliest(candidates []candidate) string {
	var lists []string
	for _, c := range candidates {
		if c.isList() && !c.inRecord {
			lists = append(lists, c.path)
		}
	}
	if nearest := suggest.Nearest(d.rowsAt, lists); nearest != "" {
		return nearest
	}
	return candidates[0].path
}
