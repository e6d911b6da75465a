package importer

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// A run is one lint, diff or import. All of it happens in the caller's
// goroutine, in the feed's order; only requests run beside it. That is why a
// report does not depend on scheduling.
type run struct {
	ctx      context.Context
	cancel   context.CancelFunc
	source   Source
	about    Description
	coverage coverage
	options  Options
	client   *httpx.Client
	redactor *httpx.Redactor

	intake   *Intake
	pipeline *pipeline        // nil until a mapping is inferred
	twice    *stability       // nil unless asked for
	stage    func() pageStage // returns what stands before the pipeline once there is one, or the pipeline itself

	enrich      *enrichStage // nil without lookups
	transformer Transformer  // may be nil
	pace        pace

	findings *check.Collector
	breaks   []validate.Clause // those that the source is seen to break, though we can read it
	riskFrom int               // the first page that Flyo may never read, or 0
	mapping  MappingSummary
	report   Report
	shown    Progress
}

func newRun(ctx context.Context, command string, source Source, options Options) (*run, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	session := options.session()
	options.Baseline = options.Baseline.For(options.Feed)
	findings, err := check.NewCollector(options.Settings, session.Redactor().Text)
	if err != nil {
		return nil, err
	}
	for _, rule := range options.loweredRules() {
		findings.Lower(rule)
	}
	var mapper *mapping.Mapper
	if options.mapped() {
		if mapper, err = mapping.New(options.Mapping); err != nil {
			return nil, err
		}
	}

	about := source.Describe()
	if options.reshapes() && about.Settled != nil {
		return nil, errors.New("a source that asks for the outcome of each row takes no transform and no lookups")
	}
	about.Bridged = about.Bridged || options.reshapes()
	r := &run{
		source: source, about: about, coverage: coverageOf(about, options), options: options, findings: findings,
		client: session.Client(options.credentials(about)...), redactor: session.Redactor(),
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.report = Report{
		Version: 1, Command: command, Feed: options.Feed, Lang: cmp.Or(options.Lang, validate.English),
		FailOn: options.FailOn, Files: options.Files, Preview: []PreviewRow{},
		Source: SourceSummary{URL: r.redactor.URL(about.Location), Bridged: about.Bridged, Delta: about.Delta},
	}
	r.mapping = MappingSummary{Inferred: mapper == nil, Fields: []FieldSummary{}}
	if options.Mapping.Zone != nil {
		r.mapping.Timezone = options.Mapping.Zone.String()
	}
	if options.Twice && command == "lint" {
		r.twice = &stability{run: r}
	}
	r.prepareReshaping()
	r.intake = newIntake(r)
	r.stage = func() pageStage { return r.pipeline }
	if mapper != nil {
		r.usePipeline(mapper)
	}
	return r, nil
}

// usesStore is true of a diff and an import.
func (r *run) usesStore() bool { return r.report.Command == "diff" || r.writes() }

// writes is true of an import.
func (r *run) writes() bool { return r.report.Command == "import" }

func (r *run) prepareReshaping() {
	r.pace = usualPace
	if lookups := r.options.Lookups; len(lookups) > 0 {
		r.enrich = &enrichStage{lookups: lookups, client: r.client, redactor: r.redactor, replies: map[[2]string]*reply{}}
		r.mapping.Lookups = map[string]string{}
		for _, lookup := range lookups {
			r.mapping.Lookups[lookup.Name] = r.redactor.URL(lookup.URL)
		}
	}
	if transform := r.options.Transform; transform != nil {
		r.transformer = transform.Start()
		r.mapping.Transform = r.redactor.Text(transform.String())
	}
}

// usePipeline sends the pages from now on through the stages, under this mapping.
func (r *run) usePipeline(mapper *mapping.Mapper) {
	r.mapping.Fields = summarize(mapper, r.redactor)
	r.pipeline = newPipeline(r, mapper)
	r.intake.next = r.stage()
}

func (r *run) close() {
	r.cancel()
	if r.pipeline != nil {
		r.pipeline.files.running.Wait()
	}
	if r.enrich != nil {
		r.enrich.running.Wait()
	}
	if r.transformer != nil {
		r.transformer.Close()
	}
	r.client.Close()
	if r.twice != nil {
		r.twice.close()
	}
}

// read takes the source through the pipeline, and makes the feed-wide checks.
func (r *run) read() error {
	if r.pipeline == nil {
		r.intake.next = newSampler(r)
	}
	if err := r.intake.read(); err != nil {
		return err
	}
	if r.about.Bridged {
		r.findings.Add(new(bridgedBecause(r.breaks, r.options.reshapes())), &check.Place{})
	}
	if mapped := r.report.Rows.Valid + r.report.Rows.Invalid; mapped > 0 {
		r.pipeline.checkFeed(mapped)
		r.freeLargePage()
	}
	return r.ctx.Err()
}

// freeLargePage returns a large page's memory before the store needs its own.
// The garbage collector would let as much garbage pile up as that page is large.
func (r *run) freeLargePage() {
	if r.intake.largest > maxReadAhead && r.usesStore() {
		r.pipeline.mapper().Scan(nil)
		runtime.GC()
	}
}

// storesNothing reports whether an import must leave the store as it is.
func (r *run) storesNothing() bool {
	if r.options.AllOrNothing && r.hasFinding(validate.Error) || r.isHeldBack() {
		return true
	}
	return !r.coverage.canBeStored(r.intake.rows, r.intake.complete())
}

func (r *run) hasFinding(threshold validate.Severity) bool {
	return slices.ContainsFunc(r.findings.Findings(), func(f validate.Finding) bool { return f.Reaches(threshold) })
}

func (r *run) finish() *Report {
	report := r.report
	r.intake.describe(&report.Source)
	report.Rows.Read = r.intake.rows
	report.Rows.Filtered = r.intake.filtered
	report.Mapping = r.mapping
	report.Findings = r.findings.Findings()
	report.Contract = r.contract()
	report.Assumes = r.assumes()
	if report.Source.Complete && !report.Source.Delta {
		report.BaselineUnmatched = r.findings.Unmatched()
	}
	report.OK = !r.hasFinding(r.options.FailOn)
	return &report
}

// The clauses about the form of a response, as opposed to its values.
var shapeClauses = []validate.Clause{validate.ClauseContentType, validate.ClauseArray, validate.ClausePagination}

func (r *run) contract() []validate.Verdict {
	verdicts := r.findings.Contract()
	if r.coverage.isReadByFlyo() {
		return verdicts
	}
	// That we could read such a source does not show that Flyo could.
	for i, verdict := range verdicts {
		if verdict.Status == validate.Pass && slices.Contains(shapeClauses, verdict.Clause) {
			verdicts[i].Status = validate.NotChecked
		}
	}
	return verdicts
}

// showProgress tells the listener where the run is.
func (r *run) showProgress() {
	if r.options.Progress == nil {
		return
	}
	if r.pipeline != nil {
		r.shown.Files, r.shown.FilesChecked = r.pipeline.files.progress()
	}
	r.options.Progress(r.shown)
}
