package importer

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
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
	options  Options
	client   *httpx.Client
	redactor *httpx.Redactor
	findings *check.Collector
	report   Report
	intake   Intake

	rows    *mapping.Mapper // nil until one is inferred
	mapping MappingSummary
	ids     check.IDs
	unnamed int // rows without a usable id
	files   fileChecks
	diff    *differ    // nil for lint
	twice   *stability // nil unless asked for

	problems []validate.Problem // reused
	shown    Progress
}

// A consumer gets the pages of one read.
type consumer interface {
	mapper() *mapping.Mapper
	consume(Page, mapping.Page) error
}

func newRun(ctx context.Context, command string, source Source, options Options) (*run, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	about := source.Describe()
	r := &run{source: source, about: about, options: options, mapping: MappingSummary{Inferred: !options.mapped(), Fields: []FieldSummary{}}}
	r.connect(append(slices.Clone(options.Credentials), Credential{URL: about.Location, Header: about.Header}))
	r.report = Report{
		Version: 1, Command: command, Feed: options.Feed, Lang: cmp.Or(options.Lang, validate.English), FailOn: options.FailOn, Files: options.Files,
		Source: SourceSummary{URL: r.redactor.URL(about.Location), Bridged: about.Bridged, Delta: about.Delta}, Preview: []PreviewRow{},
	}
	r.intake = Intake{run: r, consumer: r}
	var err error
	if r.findings, err = check.NewCollector(options.Settings, r.redactor.Text); err != nil {
		return nil, err
	}
	if options.mapped() {
		mapper, err := mapping.New(options.Mapping)
		if err != nil {
			return nil, err
		}
		r.use(mapper)
	}
	if options.Mapping.Zone != nil {
		r.mapping.Timezone = options.Mapping.Zone.String()
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r, nil
}

func (r *run) connect(credentials []Credential) {
	session := r.options.session()
	r.redactor = session.Redactor()
	var trusted []httpx.Credential
	for _, c := range credentials {
		trusted = append(trusted, httpx.Credential(c))
	}
	r.client = session.Client(trusted...)
}

func (r *run) use(mapper *mapping.Mapper) {
	r.rows = mapper
	for i, column := range mapper.Columns {
		field := FieldSummary{
			Name: column.Name, From: column.From, Type: string(column.Type), Hash: column.Hash,
			Required: column.Required, DayFirst: column.DayFirst, Default: jsonx.Rewrite(column.Default, r.redactor.Text), URL: r.redactor.URL(column.URL),
		}
		if len(column.From) > 1 {
			field.Join = column.Join
		}
		if i == mapper.ID {
			field.Type = "id"
		}
		r.mapping.Fields = append(r.mapping.Fields, field)
		if clauseOf(column) == validate.ClauseFiles && r.options.Files != Skip {
			r.files.columns = append(r.files.columns, i)
		}
	}
}

func (r *run) close() {
	r.cancel()
	r.files.running.Wait()
	r.client.Close()
	if r.diff != nil {
		r.diff.writes.Close()
	}
	if r.twice != nil {
		r.twice.close()
	}
}

// read takes the source through the pipeline, and makes the feed-wide checks.
func (r *run) read() error {
	var sample *sampler
	if r.rows == nil {
		sample = newSampler(r)
		r.intake.consumer = sample
	}
	stop, err := r.source.Read(r.ctx, &r.intake)
	if err == nil && sample != nil {
		err = sample.flush()
	}
	if err == nil {
		err = r.settleWaiting(true)
	}
	if err != nil {
		return err
	}
	if r.report.Source.Stop = stop; r.intake.largest > maxReadAhead && r.diff != nil && r.rows != nil {
		// The collector would let as much garbage pile up as that page is large.
		r.rows.Scan(nil)
		runtime.GC()
	}
	if r.about.Bridged {
		p := bridged.Because(validate.Text{EN: "it is outside the contract", DE: "sie liegt ausserhalb des Vertrags"})
		r.findings.Add(&p, &check.Place{})
	}
	if r.intake.rows > 0 {
		r.checkFeed()
	}
	return r.ctx.Err()
}

func (r *run) checkFeed() {
	for _, p := range r.rows.Absent() {
		// Pushed rows may each leave out what they like. A report that has lost a column would blank it.
		if column := r.rows.Columns[p.Column]; !r.about.Delta || r.about.Bridged {
			r.findings.Add(&p.Problem, &check.Place{Field: column.Name, Path: column.Path, Rows: r.intake.rows})
		}
	}
	if r.rows.ID < 0 {
		p := sourceIDUnmapped.Because(validate.Text{EN: "no field is filled and unique", DE: "kein Feld ist gefüllt und eindeutig"})
		r.findings.Add(&p, &check.Place{Field: mapping.SourceID, Rows: r.intake.rows})
	}
	r.findings.Checked(validate.ClauseSourceID)
	for _, column := range r.rows.Columns {
		if clause := clauseOf(column); clause != validate.ClauseFiles { // that one takes a request
			r.findings.Checked(clause)
		}
	}
}

// withheld reports whether an import stores nothing.
func (r *run) withheld() bool {
	return r.about.Delta && r.intake.incomplete || !r.about.Delta && r.intake.rows == 0 || r.options.AllOrNothing &&
		slices.ContainsFunc(r.findings.Findings(), func(f validate.Finding) bool { return f.Reaches(validate.Error) })
}

func (r *run) finish() *Report {
	report := r.report
	report.Source.Pages, report.Source.Complete, report.Source.AdvertisedRows = r.intake.pages, !r.intake.incomplete, r.intake.advertised
	report.Rows.Read, report.Mapping = r.intake.rows, r.mapping
	report.Findings, report.Contract = r.findings.Findings(), r.findings.Contract()
	for i, verdict := range report.Contract {
		// What we made of such a source says nothing about its shape.
		shape := slices.Contains([]validate.Clause{validate.ClauseContentType, validate.ClauseArray, validate.ClausePagination}, verdict.Clause)
		if shape && verdict.Status == validate.Pass && (r.about.Bridged || r.about.Delta) {
			report.Contract[i].Status = validate.NotChecked
		}
	}
	report.OK = !slices.ContainsFunc(report.Findings, func(f validate.Finding) bool { return f.Reaches(r.options.FailOn) })
	return &report
}

// progress tells the listener where the run is. in is nil when only files have moved.
func (r *run) progress(in *Intake) {
	if r.options.Progress == nil {
		return
	}
	if in != nil {
		r.shown.Pages, r.shown.Rows = in.pages, in.rows
	}
	r.shown.Files, r.shown.FilesChecked = len(r.files.probes), int(r.files.done.Load())
	r.options.Progress(r.shown)
}
