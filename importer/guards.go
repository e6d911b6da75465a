package importer

import (
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/validate"
)

// A guard is a rule that holds a whole import back, because storing it would do harm.

// Fewer rows than this may all change in one way by chance.
const guardRows = 5

// Expect says what a snapshot must be like to be stored.
type Expect struct {
	MinRows    int      // valid ones
	MaxChanged *float64 // the percentage of the stored rows that may be updated; nil for any
}

// fire reports a guard. No baseline excuses it.
func (r *run) fire(p validate.Problem, at check.Place) {
	at.Incomplete = true
	r.findings.Add(&p, &at)
}

// isHeldBack reports whether a guard has fired as an error.
func (r *run) isHeldBack() bool {
	return slices.ContainsFunc(r.findings.Findings(), func(f validate.Finding) bool {
		return f.Severity == validate.Error && check.Rule(f.Code).IsGuard()
	})
}

var (
	rowsAreFew = validate.Text{
		EN: "{1:valid row|valid rows}, where at least {2:} are expected",
		DE: "{1:gültige Zeile|gültige Zeilen}, erwartet sind mindestens {2:}",
	}
	changesAreMany = validate.Text{
		EN: "{1:} of {2:stored row|stored rows} would be updated, over the limit of {3}%",
		DE: "{1:} von {2:gespeicherten Zeile|gespeicherten Zeilen} würden geändert, mehr als die Grenze von {3}%",
	}
)

// guardRowCount reports too few rows, unless a forced import has accepted that number, or a lower one.
// It returns what is accepted after this run: one more than the number, or 0 for none.
func (r *run) guardRowCount(accepted int) int {
	valid, least := r.report.Rows.Valid, r.options.Expect.MinRows
	wasRead := r.intake.rows > 0 || r.intake.complete()
	wasForced, forcedAt := accepted > 0, accepted-1
	switch {
	case valid >= least || !wasRead || !r.coverage.isSnapshot():
		return 0
	case wasForced && valid >= forcedAt:
		return accepted
	}
	r.fire(tooFewRows.Because(rowsAreFew, strconv.Itoa(valid), strconv.Itoa(least)), check.Place{Rows: valid})
	return valid + 1
}

// guard reviews the updates, and fires the guards that need the stored rows.
func (s *snapshot) guard() error {
	vanished := s.vanishedFields()
	updated := 0
	err := s.changes.reviewUpdates(s.run.ctx, func(id []byte, edits []edit) {
		number, _ := s.ids.Number(id)
		writtenBy := s.mappingOf(number)
		if writtenBy == &s.run.mapping && !s.deltaOnly[number] {
			updated++
		}
		s.countWiped(vanished, writtenBy, edits)
	})
	if err != nil {
		return err
	}
	for _, field := range vanished {
		if err := s.guardField(field); err != nil {
			return err
		}
	}
	s.guardChanges(updated)
	return s.guardIDs()
}

func (s *snapshot) guardChanges(updated int) {
	limit := s.run.options.Expect.MaxChanged
	if limit == nil || updated == 0 {
		return
	}
	stored := 0
	for number := range s.digests {
		isCurrent := s.ids.WasRead(number) || s.wasInLastSnapshot(number)
		if isCurrent && !s.deltaOnly[number] && s.mappingOf(number) == &s.run.mapping {
			stored++
		}
	}
	if 100*float64(updated) > *limit*float64(stored) {
		p := tooManyChanges.Because(changesAreMany, strconv.Itoa(updated), strconv.Itoa(stored), strconv.FormatFloat(*limit, 'f', -1, 64))
		s.run.fire(p, check.Place{Rows: updated})
	}
}
