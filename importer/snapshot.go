package importer

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A snapshot compares a whole feed with the store.
type snapshot struct {
	run     *run
	ids     *check.IDs
	changes *changeList
	dryRun  bool

	// By the number of the id. The stored ids have the lowest.
	digests   []Digest
	deltaOnly []bool
	delivered int // the stored rows that came from a snapshot
	// writtenBy has the mapping of each row that another one than the run's has written. It is nil if there is none.
	writtenBy        []*MappingSummary
	replacedOutdated int

	names    fieldNames
	searches int // for the path to which a field has moved
}

func newSnapshot(r *run, changes *changeList) (*snapshot, error) {
	s := &snapshot{run: r, ids: &r.pipeline.identify.ids, changes: changes, dryRun: !r.writes(), names: fieldNames{}}
	if err := changes.store.Index(r.ctx, s.enter); err != nil {
		return nil, err
	}
	if changes.tracker == nil {
		if changes.counts.MappingChanged {
			s.writtenBy = slices.Repeat([]*MappingSummary{changes.lastMapping}, len(s.digests))
		}
		return s, nil
	}
	var err error
	if changes.acceptedRows, err = changes.tracker.AcceptedRows(r.ctx); err != nil {
		return nil, err
	}
	if err := changes.tracker.OtherMappings(r.ctx, r.mapping, nil, s.enterMapping); err != nil {
		return nil, err
	}
	return s, changes.states.load(r.ctx, nil)
}

func (s *snapshot) enterMapping(id []byte, m *MappingSummary) {
	if s.writtenBy == nil {
		s.writtenBy = make([]*MappingSummary, len(s.digests))
	}
	if number, isStored := s.ids.Number(id); isStored {
		s.writtenBy[number] = m
	}
}

// mappingOf returns the mapping that has written a stored row.
func (s *snapshot) mappingOf(number int) *MappingSummary {
	if s.writtenBy != nil && s.writtenBy[number] != nil {
		return s.writtenBy[number]
	}
	return &s.run.mapping
}

func (s *snapshot) wasInLastSnapshot(number int) bool {
	return !s.deltaOnly[number] && !s.changes.states.wasMissing(s.ids.ID(number))
}

func (s *snapshot) enter(id []byte, digest Digest, deltaOnly bool) {
	if len(s.digests) == cap(s.digests) {
		s.digests = slices.Grow(s.digests, len(s.digests)+1) // append's own small steps would copy five times as much
	}
	s.ids.Expect(id)
	s.digests = append(s.digests, digest)
	s.deltaOnly = append(s.deltaOnly, deltaOnly)
	if !deltaOnly {
		s.delivered++
	}
}

func (*snapshot) expect(Page, mapping.Page) error { return nil }

func (*snapshot) needsOrder() bool { return false }

func (s *snapshot) needsFiles(row *row) bool {
	if row.invalid {
		return false
	}
	row.digest = digestOf(row.data)
	return !s.isStored(row) || s.changes.since(s.mappingOf(row.number)).hasNewFiles
}

func (s *snapshot) isStored(row *row) bool {
	return row.number < len(s.digests) && s.digests[row.number] == row.digest
}

func (s *snapshot) add(row *row) error {
	switch {
	case row.number >= len(s.digests):
		row.action = Insert
	case !s.isStored(row):
		row.action = Update
	default:
		row.action = Unchanged
		s.changes.counts.Unchanged++
	}
	if err := s.changes.states.valid(row.at.ID, row.action); err != nil {
		return err
	}
	hadOtherMapping := row.action != Insert && s.mappingOf(row.number) != &s.run.mapping
	if hadOtherMapping {
		s.changes.counts.MappingChanged = true
		s.replace(row.number)
	}
	// The store must learn that a snapshot has the row now, and which mapping gives these values.
	isNews := row.action != Unchanged || s.deltaOnly[row.number] || hadOtherMapping && s.changes.tracker != nil
	if !isNews {
		return nil
	}
	return s.write(Write{Action: row.action, ID: row.at.ID, Digest: row.digest, Data: row.data})
}

// replace notes that a stored row does not stay as it is.
func (s *snapshot) replace(number int) {
	if s.changes.since(s.mappingOf(number)).outdates {
		s.replacedOutdated++
	}
}

func (s *snapshot) countOutdated() (kept int) {
	for _, earlier := range s.writtenBy {
		if s.changes.since(earlier).outdates {
			kept++
		}
	}
	return kept - s.replacedOutdated
}

// reject passes over a row whose id an earlier one has.
func (s *snapshot) reject(row *row) error {
	if row.repeated {
		return nil
	}
	return s.changes.states.invalid(row)
}

func (s *snapshot) write(w Write) error {
	s.changes.count(w)
	// A dry run needs its writes only to compare them with what is stored.
	isNeeded := !s.dryRun || len(s.digests) > 0 && (w.Action == Insert || w.Action == Update)
	if !isNeeded || w.Action == Missing {
		return nil
	}
	return addWrite(&s.changes.writes, w)
}

// finish counts the stored rows that the source no longer has, and prunes them if it may.
func (s *snapshot) finish() error {
	if err := s.guard(); err != nil {
		return err
	}
	s.changes.acceptedRows = s.run.guardRowCount(s.changes.acceptedRows)
	missing := s.missing()
	s.changes.counts.Missing = len(missing)
	action := Missing
	if s.run.options.Prune {
		if refusal := s.pruneRefusal(len(missing)); refusal != nil {
			s.run.findings.Add(refusal, &check.Place{Rows: len(missing)})
		} else if !s.run.storesNothing() {
			action = Delete
		}
	}
	for _, id := range missing {
		if err := s.drop(id, action); err != nil {
			return err
		}
	}
	s.run.reportOutdated(s.countOutdated())
	if !s.run.intake.complete() {
		return nil
	}
	return s.changes.states.forgetUnseen(func(id []byte) bool {
		_, isKnown := s.ids.Number(id)
		return isKnown || s.run.pipeline.identify.failed[string(id)]
	})
}

// drop takes a missing row, whose action says whether it is kept.
func (s *snapshot) drop(id []byte, action Action) error {
	if err := s.write(Write{Action: action, ID: id}); err != nil {
		return err
	}
	if action == Delete {
		number, _ := s.ids.Number(id)
		s.replace(number)
		return s.changes.states.valid(id, Delete)
	}
	return s.changes.states.missing(id)
}

// missing returns the ids in order. After an incomplete read nothing is known to be missing.
func (s *snapshot) missing() [][]byte {
	if !s.run.intake.complete() {
		return nil
	}
	var ids [][]byte
	for number, id := range s.ids.Unread() {
		if !s.deltaOnly[number] && !s.run.pipeline.identify.failed[string(id)] {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, bytes.Compare)
	return ids
}

var (
	readWasIncomplete = validate.Text{EN: "the read was incomplete", DE: "das Lesen war unvollständig"}
	rowsHadNoID       = validate.Text{
		EN: "{1:row|rows} had no usable id, and may be among the missing",
		DE: "{1:Zeile|Zeilen} ohne brauchbare ID; sie könnten zu den fehlenden gehören",
	}
	rowsAreUnknown = validate.Text{
		EN: "it is not known what {1:row|rows} would have become",
		DE: "bei {1:Zeile|Zeilen} ist unbekannt, was daraus geworden wäre",
	}
	tooManyAreMissing = validate.Text{
		EN: "{1:} of {2:stored row|stored rows} missing, over the limit of {3}%",
		DE: "{1:} von {2:gespeicherten Zeile|gespeicherten Zeilen} fehlen, mehr als die Grenze von {3}%",
	}
	fixOthersFirst = validate.Text{EN: "resolve the other errors, and prune then", DE: "die anderen Fehler klären und danach löschen"}
)

func (s *snapshot) pruneRefusal(missing int) *validate.Problem {
	unnamed := s.run.pipeline.identify.unnamed
	unknown := s.run.pipeline.identify.unknown
	limit := s.run.options.PruneLimit
	switch {
	case !s.run.intake.complete():
		return new(pruneRefused.Because(readWasIncomplete).ForOperator(fixOthersFirst))
	case unknown > 0:
		return new(pruneRefused.Because(rowsAreUnknown, strconv.Itoa(unknown)).ForOperator(fixOthersFirst))
	case missing > 0 && unnamed > 0:
		return new(pruneRefused.Because(rowsHadNoID, strconv.Itoa(unnamed)).ForOperator(fixOthersFirst))
	case missing > s.run.options.PruneAlways && 100*float64(missing) > limit*float64(s.delivered):
		percent := strconv.FormatFloat(limit, 'f', -1, 64)
		return new(pruneRefused.Because(tooManyAreMissing, strconv.Itoa(missing), strconv.Itoa(s.delivered), percent))
	}
	return nil
}
