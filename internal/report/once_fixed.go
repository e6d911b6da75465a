package report

import (
	"slices"

	"github.com/flyo-import/flyo-import/validate"
)

// onceFixed returns the second report of a source that Flyo rejects for its form.
// It leaves out what the first report has already said.
func (v view) onceFixed() (view, bool) {
	if v.OnceFixed == nil {
		return view{}, false
	}
	second := *v.OnceFixed
	if v.OK {
		second.FailOn = validate.Off // it never fails a run by itself
	}
	second.Findings = nil
	for _, f := range v.OnceFixed.Findings {
		isSaid := slices.ContainsFunc(v.Findings, func(first validate.Finding) bool { return first.Code == f.Code })
		switch {
		case isSaid:
		case f.Code != "bridged":
			second.Findings = append(second.Findings, f)
		case v.breaksMoreOnceFixed():
			f.Severity = validate.Error // the provider cannot leave it as it is
			second.Findings = slices.Insert(second.Findings, 0, f)
		}
	}
	v.Report = &second
	v.isOnceFixed = true
	return v, true
}

// breaksMoreOnceFixed reports whether the second read found the form wrong in a way that the first could not see.
func (v view) breaksMoreOnceFixed() bool {
	return slices.ContainsFunc(v.OnceFixed.Source.Breaks, func(clause validate.Clause) bool { return !v.fails(clause) })
}

// contractAsKnown adds to the report's verdicts the clauses that we read past, and what the second report found.
func (v view) contractAsKnown() []validate.Verdict {
	verdicts := slices.Clone(v.Contract)
	var second []validate.Verdict
	if next, found := v.onceFixed(); found {
		second = next.contractAsKnown()
	}
	for i, verdict := range verdicts {
		switch {
		case slices.Contains(v.Source.Breaks, verdict.Clause):
			verdicts[i].Status = validate.Fail
		case verdict.Status == validate.NotChecked && second != nil:
			verdicts[i] = second[i]
		}
	}
	return verdicts
}
