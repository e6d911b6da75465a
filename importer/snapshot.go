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
	*run
	apply     bool     // the writes are needed
	digests   []Digest // by the number of the id; the stored ids have the lowest
	deltaOnly []bool
}

func (s *snapshot) enter(id []byte, digest Digest, deltaOnly bool) {
	if len(s.digests) == cap(s.digests) {
		s.digests = slices.Grow(s.digests, len(s.digests)+1) // append's own small steps would copy five times as much
	}
	s.ids.Expect(id)
	s.digests, s.deltaOnly = append(s.digests, digest), append(s.deltaOnly, deltaOnly)
}

func (*snapshot) expect(Page, mapping.Page) error { return nil }

func (s *snapshot) stored(row *row) bool {
	return row.number < len(s.digests) && s.digests[row.number] == row.digest
}

func (s *snapshot) add(row *row) error {
	switch {
	case row.number >= len(s.digests):
		row.action = Insert
	case !s.stored(row):
		row.action = Update
	default:
		row.action = Unchanged
		if s.diff.counts.Unchanged++; !s.deltaOnly[row.number] {
			return nil
		}
	}
	return s.write(Write{Action: row.action, ID: row.at.ID, Digest: row.digest, Data: row.data})
}

func (s *snapshot) write(w Write) error {
	if s.diff.count(w); !s.apply || w.Action == Missing {
		return nil
	}
	return addWrite(&s.diff.writes, w)
}

// finish counts the stored rows that the source no longer has, and prunes them if it may.
func (s *snapshot) finish() error {
	var missing [][]byte
	for number, id := range s.ids.Unread() {
		if !s.intake.incomplete && !s.deltaOnly[number] {
			missing = append(missing, id)
		}
	}
	slices.SortFunc(missing, bytes.Compare)
	s.diff.counts.Missing = len(missing)

	action := Missing
	if s.options.Prune {
		if why, refused := s.pruneRefusal(); refused {
			s.findings.Add(&validate.Problem{Rule: pruneRefused, Detail: why}, &check.Place{Rows: len(missing)})
		} else if !s.withheld() {
			action = Delete
		}
	}
	for _, id := range missing {
		if err := s.write(Write{Action: action, ID: id}); err != nil {
			return err
		}
	}
	return nil
}

func (s *snapshot) pruneRefusal() (why validate.Text, refused bool) {
	missing, stored := s.diff.counts.Missing, len(s.digests)
	switch {
	case s.intake.incomplete:
		return validate.Text{EN: "the read was incomplete", DE: "das Lesen war unvollständig"}, true
	case missing > 0 && s.unnamed > 0:
		return validate.Text{
			EN: "{1:row|rows} had no usable id, and may be among the missing",
			DE: "{1:Zeile|Zeilen} ohne brauchbare ID; sie könnten zu den fehlenden gehören",
		}.With(strconv.Itoa(s.unnamed)), true
	case 100*float64(missing) > s.options.PruneLimit*float64(stored):
		return validate.Text{
			EN: "{1:} of {2:stored row|stored rows} missing, over the limit of {3}%",
			DE: "{1:} von {2:gespeicherten Zeile|gespeicherten Zeilen} fehlen, mehr als die Grenze von {3}%",
		}.With(strconv.Itoa(missing), strconv.Itoa(stored), strconv.FormatFloat(s.options.PruneLimit, 'f', -1, 64)), true
	}
	return why, false
}
