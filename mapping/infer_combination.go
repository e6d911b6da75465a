package mapping

import (
	"cmp"
	"slices"
)

// A part is a field that may be one of those that make an id together.
type part struct {
	*observed
	unique, cost int
}

// A date alone is never an id, but "this series on that day" is a good one.
var costOf = map[steadiness]int{likeDate: 1, likeAmount: 2, likeMeasure: 4}

// combination looks for the fewest and steadiest fields that are filled and unique together.
func (s *Survey) combination(fields []*observed) *Candidate {
	var parts []part
	for _, o := range fields {
		if c := s.measure(o); c.Filled == s.rows && c.Unique > 1 {
			parts = append(parts, part{o, c.Unique, costOf[o.steadiness()]})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Or(a.cost-b.cost, b.unique-a.unique) })
	parts = parts[:min(len(parts), 10)]

	var best *Candidate
	least := 0
	try := func(chosen ...part) {
		cost := len(chosen)
		var fields []*observed
		for _, p := range chosen {
			cost += p.cost
			fields = append(fields, p.observed)
		}
		if best != nil && cost >= least {
			return
		}
		if c := s.measure(fields...); c.Unique == s.rows {
			best, least = &c, cost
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
	if best == nil {
		return s.longCombination(parts)
	}
	return best
}

// longCombination adds each part that tells more rows apart, until all are.
func (s *Survey) longCombination(parts []part) *Candidate {
	var chosen []*observed
	told := 0
	for _, p := range parts {
		c := s.measure(append(slices.Clip(chosen), p.observed)...)
		if c.Unique == s.rows && len(chosen) > 0 {
			return &c
		}
		if c.Unique > told {
			chosen = append(chosen, p.observed)
			told = c.Unique
		}
	}
	return nil
}

// betterCombination returns one only if no single field will do. An amount that happens to be unique does so only as a last resort.
func (s *Survey) betterCombination(candidates []Candidate, fields []*observed) *Candidate {
	i := slices.IndexFunc(candidates, func(c Candidate) bool { return c.Unique == s.rows })
	if i < 0 {
		return s.combination(fields)
	}
	if candidates[i].Named || s.byPath[candidates[i].From[0]].steadiness() != likeAmount {
		return nil
	}
	isUnsteady := func(o *observed) bool { return o.steadiness() == likeMeasure || s.measure(o).Unique == s.rows }
	return s.combination(slices.DeleteFunc(slices.Clone(fields), isUnsteady))
}
