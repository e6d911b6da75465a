package importer

import (
	"bytes"
	"slices"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A flagger reports the problems that the stages find in rows.
type flagger struct {
	findings    *check.Collector
	columns     []mapping.Column
	wordsEach   bool // the source wants each row's own findings
	keepsErrors bool
}

// A rowError is worded only if it is news.
type rowError struct {
	problem validate.Problem
	at      check.Place
}

func (f *flagger) keepError(row *row, p *validate.Problem, at *check.Place) {
	const most = 20 // a list may have thousands
	if f.keepsErrors && len(row.errors) < most {
		kept := rowError{*p, *at}
		kept.at.Value = bytes.Clone(at.Value)
		kept.at.IDValues = bytes.Clone(at.IDValues)
		row.errors = append(row.errors, kept)
	}
}

// field reports a problem of one field. An error makes the row invalid.
func (f *flagger) field(row *row, p *validate.Problem, column int, value []byte) {
	c := &f.columns[column]
	row.at.Field = c.Name
	row.at.Path = c.Path
	row.at.Value = value
	row.at.Clause = ""
	isAboutTheValue := p.Rule != requiredEmpty && p.Rule != columnLate
	if p.Rule.Clause == "" && isAboutTheValue {
		row.at.Clause = clauseOf(c)
	}
	row.at.Again = c.List && row.hasBroken(p.Rule, column)
	f.row(row, p, &row.at)
}

type breach struct {
	rule   *validate.Rule
	column int
}

// hasBroken reports whether another value of a list has broken the rule, and notes that this one does.
func (r *row) hasBroken(rule *validate.Rule, column int) bool {
	if slices.Contains(r.breaches, breach{rule, column}) {
		return true
	}
	r.breaches = append(r.breaches, breach{rule, column})
	return false
}

// row reports a problem at a place in a row.
func (f *flagger) row(row *row, p *validate.Problem, at *check.Place) {
	if p.IfLowered != nil && f.findings.Severity(p.Rule) != validate.Error {
		p = &validate.Problem{Rule: p.IfLowered, Detail: p.Detail, Fix: p.Fix}
	}
	if isError := f.findings.Add(p, at); isError {
		row.invalid = true
		f.keepError(row, p, at)
	}
	if p.Rule.AtRisk && !row.atRisk {
		row.atRisk = f.findings.Severity(p.Rule) != validate.Off
	}
	if f.wordsEach && f.findings.Severity(p.Rule) != validate.Off {
		row.findings = append(row.findings, f.findings.Word(p, at))
	}
}

// clauseOf returns the clause of the contract that a column's values answer to, if any.
func clauseOf(column *mapping.Column) validate.Clause {
	if column.Name == mapping.SourceID {
		return validate.ClauseSourceID
	}
	return column.Type.Clause()
}
