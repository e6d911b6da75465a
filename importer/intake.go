package importer

import (
	"errors"
	"slices"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/paging"
	"github.com/flyo-import/flyo-import/validate"
)

// An Intake is the pipeline as a source sees it, for one read.
type Intake struct {
	run      *run
	next     pageStage
	reshaper *reshaper // if set, pages go there, and it passes them to next
	// first is the run's first read, if this is its second. That one repeats no
	// finding, unless it is one that cuts it short.
	first *Intake

	pages, rows int
	filtered    int // the rows for which the transform gave none
	largest     int // body, in bytes
	tally       *paging.Tally

	stop      Stop
	hasGap    bool // a problem has left rows unread
	unchecked bool // and it was ours
}

func newIntake(r *run) *Intake {
	in := &Intake{run: r}
	in.tally = paging.NewTally(r.about.Paging, r.about.Bridged, in.isOff)
	if r.options.reshapes() {
		in.reshaper = newReshaper(in)
	}
	return in
}

// front returns the stage that gets the source's pages.
func (in *Intake) front() pageStage {
	if in.reshaper != nil {
		return in.reshaper
	}
	return in.next
}

// errReadEnded is how a stage ends a read, once it has reported why.
var errReadEnded = errors.New("the read was ended")

// read reads the source to where it stops.
func (in *Intake) read() error {
	stop, err := in.run.source.Read(in.run.ctx, in)
	if err != nil {
		return err
	}
	in.stop = stop
	if err := in.front().flush(); err != nil {
		return err
	}
	in.judgeEnd()
	return nil
}

func (in *Intake) isOff(rule *validate.Rule) bool {
	return in.run.findings.Severity(rule) == validate.Off
}

// Record puts a fact about this read into the report, such as the id of an order.
func (in *Intake) Record(name, value string) {
	source := &in.run.report.Source
	if source.Details == nil {
		source.Details = map[string]string{}
	}
	source.Details[name] = in.run.redactor.Text(value)
}

// Waiting shows, as progress, why no rows have come yet.
func (in *Intake) Waiting(state string) {
	in.run.shown.Waiting = in.run.redactor.Text(state)
	in.showProgress()
	in.run.shown.Waiting = ""
}

func (in *Intake) showProgress() {
	in.run.shown.Pages = in.pages
	in.run.shown.Rows = in.rows
	in.run.showProgress()
}

// Warn reports a problem that costs no row.
func (in *Intake) Warn(p validate.Problem, page Page) { in.report(p, page, check.Place{}) }

// Fail reports a problem that leaves the read incomplete.
func (in *Intake) Fail(p validate.Problem, page Page) {
	at := check.Place{Incomplete: true}
	if page.Number > 1 {
		at.Clause = validate.ClausePagination
	}
	in.report(p, page, at)
}

var onSecondRead = validate.Text{EN: "{1} (on the second read)", DE: "{1} (beim zweiten Abruf)"}

func (in *Intake) report(p validate.Problem, page Page, at check.Place) {
	if at.Incomplete {
		in.hasGap = true
		in.unchecked = in.unchecked || p.Ours
	}
	if in.first != nil {
		if isNews := at.Incomplete && in.first.complete(); !isNews {
			return
		}
		p.Detail = around(onSecondRead, p.Detail)
	}
	if p.Rule.AtRisk && !in.isOff(p.Rule) && in.run.riskFrom == 0 {
		in.run.riskFrom = in.pages + 1 // the rows so far are not behind it
	}
	at.Page = page.Number
	at.URL = in.run.redactor.URL(page.URL)
	in.run.findings.Add(&p, &at)
}

// noteBreach records a clause that Flyo would stumble over, and that we read past.
func (in *Intake) noteBreach(clause validate.Clause) {
	if !slices.Contains(in.run.breaks, clause) {
		in.run.breaks = append(in.run.breaks, clause)
	}
}

func (in *Intake) describe(source *SourceSummary) {
	source.Pages = in.pages
	source.Stop = in.stop
	source.Complete = in.complete()
	source.AdvertisedRows = in.tally.Advertised()
	source.Unchecked = in.unchecked
	if source.Bridged {
		source.Breaks = in.run.breaks
	}
}
