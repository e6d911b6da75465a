package importer

import (
	"github.com/flyo-import/flyo-import/validate"
)

// complete reports whether the read has every row of its source. This is the
// only place that decides so. A source must say that it reached its end, and
// nothing may speak against that.
func (in *Intake) complete() bool {
	pagesShifted := in.run.pipeline != nil && in.run.pipeline.identify.shifted
	return in.stop.isEnd() && !in.hasGap && !pagesShifted
}

func (s Stop) isEnd() bool { return s == StopLastPage || s == StopSelfLink || s == StopEmptyPage }

var (
	stoppedFor = validate.Text{
		EN: `the source stopped with "{1}", which is not its end`,
		DE: `die Quelle hat mit "{1}" angehalten, was nicht ihr Ende ist`,
	}
	gaveNoReason = validate.Text{
		EN: "the source did not say why it stopped",
		DE: "die Quelle hat nicht gesagt, warum sie angehalten hat",
	}
	fixStop = validate.Text{EN: "let the source be read to its end", DE: "die Quelle bis zu ihrem Ende lesen lassen"}
)

// judgeEnd reports what speaks against a complete read, once the source has stopped.
func (in *Intake) judgeEnd() {
	for _, p := range in.tally.Objections(in.stop.isEnd()) {
		in.Fail(p, Page{Number: in.pages})
	}
	if in.stop.isEnd() || in.hasGap {
		return
	}
	// An incomplete read is an error, also if the source has reported none.
	p := endUnproven.Because(stoppedFor, string(in.stop))
	if in.stop == "" {
		p = endUnproven.Because(gaveNoReason)
	}
	in.Fail(p.FixedBy(fixStop), Page{Number: in.pages})
}
