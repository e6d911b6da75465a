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

// combination looks for two fields, or else three, that are filled and unique together.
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
	return best
}
