package mapping

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
)

// Names of ids, the most telling first.
var idNames = []string{"sourceid", "id", "externalid", "uuid", "guid", "uid", "identifier", "objectid", "pk", "sku", "slug"}

// Such a name may be the row's own id (event_id, id2) or a reference to another record (author_id).
var maybeID = regexp.MustCompile(`(^|_)(id|uuid|guid|uid|key|code|nr|ref)\d*$|^id_`)

// idRank is lower for a more telling name, and -1 for one that tells nothing.
func (o *observed) idRank(unique, filled int) int {
	if len(o.keys) > 1 {
		return -1
	}
	name := snakeCase(o.keys[0])
	if rank := slices.Index(idNames, strings.ReplaceAll(name, "_", "")); rank >= 0 {
		return rank
	}
	if maybeID.MatchString(name) && 10*unique >= 8*filled { // a reference would repeat more
		return len(idNames)
	}
	return -1
}

// idText returns a row's value if it can be part of an id.
func (o *observed) idText(row int) (string, bool) {
	if row >= len(o.values) || o.values[row] == nil || strings.IndexByte("{[tf", o.values[row][0]) >= 0 {
		return "", false
	}
	return jsonx.String(o.values[row]), true
}

func (s *Survey) measure(parts ...*observed) Candidate {
	var c Candidate
	distinct := map[string]bool{}
	for _, o := range parts {
		c.From = append(c.From, o.path)
	}
	texts := make([]string, 0, len(parts))
	for row := range s.rows {
		texts = texts[:0]
		for _, o := range parts {
			if text, ok := o.idText(row); ok {
				texts = append(texts, text)
			}
		}
		if len(texts) == len(parts) {
			id := strings.Join(texts, " ")
			distinct[id] = true
			c.Filled, c.Longest = c.Filled+1, max(c.Longest, utf8.RuneCountInString(id))
		}
	}
	c.Unique = len(distinct)
	return c
}

// volatility orders fields by how likely they are to change while the record stays the same one.
func (o *observed) volatility() int {
	fractional := slices.ContainsFunc(o.values, func(v []byte) bool { return v != nil && v[0] != '"' && bytes.IndexByte(v, '.') >= 0 })
	name := snakeCase(strings.Join(o.keys, "_"))
	switch t := o.inferType(); {
	case fractional || strings.Contains(name, "updated") || strings.Contains(name, "modified") || t == normalize.Textarea:
		return 3
	case t == normalize.Raw && !o.mostly(isLink) || t.IsFile():
		return 2
	case t.IsDate():
		return 1
	}
	return 0
}

func (s *Survey) candidates(fields []*observed) []Candidate {
	type ranked struct {
		Candidate
		rank, volatility int
	}
	var all []ranked
	for _, o := range fields {
		if c := s.measure(o); c.Filled > 0 {
			rank := o.idRank(c.Unique, c.Filled)
			c.Named = rank >= 0
			all = append(all, ranked{c, rank, o.volatility()})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(trueFirst(a.Named, b.Named), b.Unique-a.Unique, a.rank-b.rank, a.volatility-b.volatility, trueFirst(a.Longest <= 32, b.Longest <= 32))
	})
	var candidates []Candidate
	for i, r := range all {
		if i < 5 || r.Unique == s.rows && len(candidates) < 8 {
			candidates = append(candidates, r.Candidate)
		}
	}
	return candidates
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// combination looks for two fields, or else three, that are filled and unique together.
func (s *Survey) combination(fields []*observed) *Candidate {
	type part struct {
		*observed
		unique, volatility int
	}
	var parts []part
	for _, o := range fields {
		if c := s.measure(o); c.Filled == s.rows && c.Unique > 1 {
			parts = append(parts, part{o, c.Unique, o.volatility()})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Or(a.volatility-b.volatility, b.unique-a.unique) })
	parts = parts[:min(len(parts), 10)]

	var best *Candidate
	least := 0
	try := func(chosen ...part) {
		cost, observed := len(chosen), make([]*observed, len(chosen))
		for i, p := range chosen {
			cost, observed[i] = cost+p.volatility, p.observed
		}
		if best == nil || cost < least {
			if c := s.measure(observed...); c.Unique == s.rows {
				best, least = &c, cost
			}
		}
	}
	for i, a := range parts {
		for _, b := range parts[i+1:] {
			try(a, b)
		}
	}
	for i, a := range parts {
		for k, b := range parts[i+1:] {
			for _, c := range parts[i+1+k+1:] {
				try(a, b, c)
			}
		}
	}
	return best
}
