package mapping

import (
	"slices"

	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// A Lowering is a rule that costs rows of the sample, though their values can be read.
type Lowering struct {
	Code      string
	Fields    []string
	NeedsZone bool // some of the values name no time zone, so reading them takes one
}

// findLowerings enters the rules that a field's values break.
func (in *Inference) findLowerings(f Field, o *observed) {
	if !f.Type.IsDate() {
		return
	}
	n := normalize.Normalizer{Type: f.Type}
	for _, value := range o.values {
		_, problems := n.Append(nil, value)
		lacksZone := slices.ContainsFunc(problems, func(p validate.Problem) bool { return p.Rule == datetimeNoZone })
		for _, p := range problems {
			if p.Rule == datetimeNotISO {
				in.lower(p.Rule, f.Name, lacksZone)
			}
		}
	}
}

func (in *Inference) lower(rule *validate.Rule, field string, needsZone bool) {
	i := slices.IndexFunc(in.Lowerings, func(l Lowering) bool { return l.Code == rule.Code })
	if i < 0 {
		i = len(in.Lowerings)
		in.Lowerings = append(in.Lowerings, Lowering{Code: rule.Code})
	}
	lowering := &in.Lowerings[i]
	lowering.NeedsZone = lowering.NeedsZone || needsZone
	if !slices.Contains(lowering.Fields, field) {
		lowering.Fields = append(lowering.Fields, field)
	}
}
