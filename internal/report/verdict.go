package report

import (
	"slices"

	"github.com/flyo-import/flyo-import/validate"
)

const (
	markPassed  = "✓"
	markFailed  = "✗"
	markBridged = "!" // the run passed, but that must not be taken to mean that Flyo can read all of the source
)

func (v view) mark() string {
	switch {
	case !v.OK:
		return markFailed
	case v.forProvider && !v.isReadableByFlyo(), v.passesByBaseline(), slices.ContainsFunc(v.Findings, isError):
		return markBridged
	}
	return markPassed
}

func isError(f validate.Finding) bool { return f.Severity == validate.Error }

// passesByBaseline reports whether the run would fail without its baseline.
func (v view) passesByBaseline() bool {
	return v.OK && slices.ContainsFunc(v.Findings, func(f validate.Finding) bool {
		f.Known = 0
		return f.Reaches(v.FailOn)
	})
}

// isReadableByFlyo is false if we read rows that Flyo would not get to see at all.
func (v view) isReadableByFlyo() bool {
	readInSpiteOfType := v.Rows.Read > 0 && v.fails(validate.ClauseContentType)
	isEmpty := v.Rows.Read == 0 && v.Source.Complete && !v.Source.Delta
	return !v.Source.Bridged && !readInSpiteOfType && !isEmpty && v.OnceFixed == nil
}

func (v view) fails(clause validate.Clause) bool {
	return slices.Contains(v.Contract, validate.Verdict{Clause: clause, Status: validate.Fail})
}

// In each verdict, {1} counts the valid rows, {2} all rows, {3} is the source and {4} says how far it was read.
// {5} counts the rows at risk, where Flyo would read them as they are sent.
var (
	notChecked    = validate.Text{EN: "{3} could not be checked", DE: "{3} liess sich nicht prüfen"}
	checkedInPart = validate.Text{
		EN: "{3} could not be checked to its end; {1:} of the {2:row|rows} so far are valid ({4})",
		DE: "{3} liess sich nicht bis zum Ende prüfen; {1:} von bisher {2:Zeile|Zeilen} sind gültig ({4})",
	}
	noRowsCame    = validate.Text{EN: "No rows came from {3} this time", DE: "Diesmal kamen keine Zeilen von {3}"}
	hasNoRows     = validate.Text{EN: "{3} has no rows now", DE: "{3} hat zurzeit keine Zeilen"}
	nothingRead   = validate.Text{EN: "Nothing could be read from {3}", DE: "Von {3} liess sich nichts lesen"}
	canBeImported = validate.Text{
		EN: "{1:} of {2:row|rows} from {3} can be imported ({4})",
		DE: "{1:} von {2:Zeile|Zeilen} von {3} lassen sich importieren ({4})",
	}
	flyoCannotRead = validate.Text{
		EN: "Flyo cannot read {3} as it is. Read in another way, {1:} of {2:row|rows} are valid ({4})",
		DE: "Flyo kann {3} so nicht lesen. Auf andere Weise gelesen, sind {1:} von {2:Zeile|Zeilen} gültig ({4})",
	}
	flyoTakesNothing = validate.Text{EN: "Flyo would import nothing from {3}", DE: "Flyo würde nichts von {3} importieren"}
	flyoTakesSome    = validate.Text{
		EN: "Flyo would import {1:} of {2:row|rows}{5} from {3} ({4})",
		DE: "Flyo würde {1:} von {2:Zeile|Zeilen}{5} von {3} importieren ({4})",
	}
	flyoTakesAll = validate.Text{
		EN: "Flyo would import all {2:} rows from {3} ({4})",
		DE: "Flyo würde alle {2:} Zeilen von {3} importieren ({4})",
	}
	onceFixed = validate.Text{
		EN: "We also read the source in spite of its form. Once that is fixed, {1:} of {2:row|rows}{5} would be valid ({4})",
		DE: "Wir haben die Quelle trotz ihrer Form auch gelesen. Sobald die Form stimmt, wären {1:} von {2:Zeile|Zeilen}{5} gültig ({4})",
	}
)

// These stand before a verdict, which is {2}, if a run passes by its baseline.
var (
	nothingNew = validate.Text{
		EN: "There are no new findings ({1:} known). {2}",
		DE: "Es gibt keine neuen Befunde ({1:} bekannt). {2}",
	}
	onlyWarningsAreNew = validate.Text{
		EN: "Apart from warnings, no new findings ({1:} known). {2}",
		DE: "Ausser Warnungen keine neuen Befunde ({1:} bekannt). {2}",
	}
)

func (v view) verdict() string {
	if !v.passesByBaseline() {
		return v.verdictOnRows()
	}
	known, unknown := 0, 0
	for _, f := range v.Findings {
		known += f.Known
		unknown += f.Count - f.Known
	}
	verdict := nothingNew
	if unknown > 0 {
		verdict = onlyWarningsAreNew
	}
	return verdict.With(itoa(known), v.verdictOnRows()).In(v.Lang)
}

func (v view) verdictOnRows() string {
	source := v.Source
	mapped := v.Rows.Valid + v.Rows.Invalid // under a transform, these are not the rows that were read
	isFlyosRead := v.isReadableByFlyo() && !source.Delta
	switch {
	case source.Unchecked && v.Rows.Read == 0:
		return v.withCounts(notChecked, 0)
	case source.Unchecked:
		return v.withCounts(checkedInPart, mapped)
	case v.Rows.Read == 0 && source.Delta && source.Complete:
		return v.withCounts(noRowsCame, 0)
	case v.Rows.Read == 0 && source.Complete:
		return v.withCounts(hasNoRows, 0)
	case v.Rows.Read == 0 && (source.Bridged || source.Delta):
		return v.withCounts(nothingRead, 0)
	case v.Rows.Read == 0:
		return v.withCounts(flyoTakesNothing, 0)
	case v.forProvider && !v.isReadableByFlyo():
		return v.withCounts(flyoCannotRead, mapped)
	case !isFlyosRead:
		return v.withCounts(canBeImported, mapped)
	case source.AdvertisedRows != nil && *source.AdvertisedRows > v.Rows.Read:
		return v.withCounts(flyoTakesSome, *source.AdvertisedRows)
	case v.Rows.Invalid > 0 || v.Rows.AtRisk > 0 || !source.Complete || v.Rows.Read == 1:
		return v.withCounts(flyoTakesSome, v.Rows.Read)
	}
	return v.withCounts(flyoTakesAll, v.Rows.Read)
}

// onceFixedVerdict is the verdict of a view that [view.onceFixed] returned.
func (v view) onceFixedVerdict() string {
	if v.Rows.Read == 0 {
		return v.say("We also tried to read the source in spite of its form, and got no rows",
			"Wir haben auch versucht, die Quelle trotz ihrer Form zu lesen, und keine Zeilen erhalten")
	}
	return v.withCounts(onceFixed, v.Rows.Read)
}

func (v view) withCounts(verdict validate.Text, allRows int) string {
	extent := v.say("{1:page|pages}", "{1:Seite|Seiten}", itoa(v.Source.Pages))
	if !v.Source.Complete {
		extent += v.say("; the read is incomplete, so there may be more", "; das Lesen ist unvollständig, es kann also mehr geben")
	}
	risk := ""
	if v.Rows.AtRisk > 0 {
		risk = v.say(", {1:} of them at risk,", ", davon {1:} gefährdet,", itoa(v.Rows.AtRisk))
	}
	line := verdict.With(itoa(v.Rows.Valid), itoa(allRows), v.Source.URL, extent, risk).In(v.Lang)
	if v.Mapping.IDGuessed && v.Rows.Read > 0 {
		line += v.say(`, if "{1}" is the id: that is a guess`, `, falls "{1}" die ID ist: Das ist geraten`, v.Mapping.Fields[0].From[0])
	}
	return line
}
