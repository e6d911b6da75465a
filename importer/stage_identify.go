package importer

import (
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// identifyStage numbers the ids, and checks each against those before it.
type identifyStage struct {
	column   int // of source_id; -1 if inference found none
	coverage coverage
	flags    *flagger

	ids     check.IDs
	unnamed int             // rows without a usable id
	unknown int             // rows that could not be reshaped
	failed  map[string]bool // their ids, where the mapping finds one; these are not missing
	repeats int             // rows with the id of an earlier one
	// shifted is set once an id has come on two pages. The pages may have moved
	// during the read, and then another row was skipped.
	shifted  bool
	problems []validate.Problem // reused
}

func (s *identifyStage) check(row *row, record *mapping.Record) {
	if row.note.failure != nil {
		s.unknown++
		s.failed[string(row.at.ID)] = true
		return
	}
	if len(row.at.ID) == 0 {
		s.unnamed++
		row.invalid = true
		return
	}
	var seen check.Sighting
	seen, s.problems = s.ids.Read(row.at.ID, row.at.Page, row.at.Row, s.problems[:0])
	row.number = seen.Number
	row.repeated = seen.FirstPage != 0
	if row.repeated {
		s.repeats++
	}
	onTwoPages := row.repeated && seen.FirstPage != row.at.Page && s.coverage.hasUniqueIDs()
	if onTwoPages {
		s.shifted = true
	}
	for i := range s.problems {
		p := &s.problems[i]
		if isFeedWide := p.Rule != sourceIDLong; isFeedWide && !s.coverage.hasUniqueIDs() {
			continue
		}
		row.at.Incomplete = onTwoPages && p.Rule.Severity == validate.Error
		s.flags.field(row, p, s.column, record.Sent(s.column))
	}
	row.at.Incomplete = false
}

var noFieldIsUnique = validate.Text{EN: "no field is filled and unique", DE: "kein Feld ist gefüllt und eindeutig"}

func (s *identifyStage) checkFeed(rows int) {
	if s.column < 0 {
		s.flags.findings.Add(new(sourceIDUnmapped.Because(noFieldIsUnique)), &check.Place{Field: mapping.SourceID, Rows: rows})
	}
	s.flags.findings.Checked(validate.ClauseSourceID)
}
