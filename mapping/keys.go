package mapping

import (
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/suggest"
	"github.com/flyo-import/flyo-import/validate"
)

// How much of the first page is searched for the path that was meant.
const (
	suggestRows  = 20
	suggestPaths = 2000
)

// A keyWatch follows which mapped keys the feed has, and where they first turn up.
type keyWatch struct {
	started bool
	settled bool     // every path was seen, and none can be late
	first   []span   // the feed's first row
	paths   []string // what the first rows have
}

func (w *keyWatch) sample(body []byte) {
	if w.started {
		return
	}
	seen := map[string]bool{}
	var walk func(prefix string, value []byte, levels int)
	walk = func(prefix string, value []byte, levels int) {
		for key, member := range jsonx.Members(value) {
			path := prefix + jsonx.EscapeKey(key)
			if !seen[path] && len(w.paths) < suggestPaths {
				seen[path] = true
				w.paths = append(w.paths, path)
			}
			if levels > 1 && isContainer(member) {
				walk(path+".", member, levels-1)
			}
			if value[0] == '[' {
				return
			}
		}
	}
	rows := 0
	for _, row := range jsonx.Members(body) {
		if walk("", row, 4); rows == suggestRows {
			return
		}
		rows++
	}
}

var firstRowLacks = validate.Text{EN: `the first row has no "{1}"`, DE: `die erste Zeile hat kein "{1}"`}

func (m *Mapper) watchKeys(row []span) {
	if !m.keys.started {
		m.keys.started, m.keys.first = true, slices.Clone(row)
	}
	if m.keys.settled {
		return
	}
	m.keys.settled = true
	for i := range m.Columns {
		late := false
		for k := range m.Columns[i].sources {
			from := &m.Columns[i].sources[k]
			for _, step := range from.nodes {
				step.seen = step.seen || row[step.slot].end != 0
			}
			top := from.top().slot
			isInFirstRow := m.keys.first[top].end != 0
			m.keys.settled = m.keys.settled && from.leaf.seen && isInFirstRow
			if !late && !isInFirstRow && row[top].end != 0 {
				late = true
				m.record.Problems = append(m.record.Problems, Problem{Problem: columnLate.Because(firstRowLacks, from.top().key), Column: i})
			}
		}
	}
}

var mapInstead = validate.Text{EN: `if so, map "{1}" in place of "{2}"`, DE: `falls ja, "{1}" statt "{2}" mappen`}

// Absent returns a problem for each column with a path that no row so far had.
func (m *Mapper) Absent() []Problem {
	var problems []Problem
	for i, column := range m.Columns {
		k := slices.IndexFunc(column.sources, source.isAbsent)
		hasAnother := column.First && slices.ContainsFunc(column.sources, func(from source) bool { return !from.isAbsent() })
		if k < 0 || hasAnother {
			continue
		}
		path := column.From[k]
		steps := column.sources[k].nodes
		isOneKey := slices.Contains(m.keys.paths, jsonx.EscapeKey(path)) // with dots in it
		if i := slices.IndexFunc(steps, func(step *node) bool { return !step.seen }); 0 <= i && i < len(steps)-1 && !isOneKey {
			path = strings.TrimSuffix(steps[i].prefix, ".") // its parent is absent too
		}
		p := fieldAbsent.Because(validate.Text{EN: `no row has "{1}"`, DE: `keine Zeile hat "{1}"`}, path)
		// The path's own ancestors are near it, and no help.
		candidates := slices.DeleteFunc(slices.Clone(m.keys.paths), func(c string) bool { return strings.HasPrefix(path+".", c+".") })
		if column.hasEvery() {
			candidates = withEvery(candidates)
		}
		if nearest := suggest.Nearest(path, candidates); nearest != "" {
			p.Detail = validate.Text{EN: `no row has "{1}"; did you mean "{2}"?`, DE: `keine Zeile hat "{1}"; ist "{2}" gemeint?`}.With(path, nearest)
			p = p.ForOperator(mapInstead, nearest, path)
		}
		problems = append(problems, Problem{Problem: p, Column: i})
	}
	return problems
}

// withEvery turns tags.0.name into tags.*.name.
func withEvery(paths []string) []string {
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(strings.ReplaceAll(path+".", ".0.", ".*."), ".")
	}
	return paths
}
