package importer

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/flyo-import/flyo-import/validate"
)

// settleMissing counts the stored rows that the source no longer has, and prunes them if it may.
func (r *run) settleMissing() error {
	d := r.diff
	var missing [][]byte
	if !r.intake.incomplete {
		for _, id := range r.ids.Unread() {
			missing = append(missing, id)
		}
		slices.SortFunc(missing, bytes.Compare)
	}
	d.counts.Missing = len(missing)

	action := Missing
	if r.options.Prune {
		if why, refused := r.pruneRefusal(); refused {
			r.findings.Add(&validate.Problem{Rule: validate.PruneRefused, Detail: why}, &validate.Place{Rows: len(missing)})
		} else if !r.withheld() {
			action, d.counts.Pruned = Delete, len(missing)
		}
	}
	for i, id := range missing {
		w := Write{Action: action, ID: id}
		if d.limit < 0 || i < d.limit {
			d.listed[action] = append(d.listed[action], w)
		}
		if action == Delete && d.apply {
			if err := addWrite(&d.writes, w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) pruneRefusal() (why validate.Text, refused bool) {
	missing, stored := r.diff.counts.Missing, len(r.diff.stored)
	switch {
	case r.intake.incomplete:
		return validate.Text{EN: "the read was incomplete", DE: "das Lesen war unvollständig"}, true
	case missing > 0 && r.unnamed > 0:
		return validate.Text{
			EN: "{1:row|rows} had no usable id, and may be among the missing",
			DE: "{1:Zeile|Zeilen} ohne brauchbare ID; sie könnten zu den fehlenden gehören",
		}.With(strconv.Itoa(r.unnamed)), true
	case 100*float64(missing) > r.options.PruneLimit*float64(stored):
		return validate.Text{
			EN: "{1:} of {2:stored row|stored rows} missing, over the limit of {3}%",
			DE: "{1:} von {2:gespeicherten Zeile|gespeicherten Zeilen} fehlen, mehr als die Grenze von {3}%",
		}.With(strconv.Itoa(missing), strconv.Itoa(stored), strconv.FormatFloat(r.options.PruneLimit, 'f', -1, 64)), true
	}
	return why, false
}
