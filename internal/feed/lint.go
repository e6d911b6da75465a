package feed

import (
	"context"
	"slices"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/validate"
)

// Lint checks the source. Without a mapping it also looks for what a config would
// have had to say, so that the provider gets one list of everything.
func (f *Feed) Lint(ctx context.Context) (*importer.Report, error) {
	if f.CheckMapping() == nil || f.source.Describe().Bridged || f.options.Transform != nil || f.options.Lookups != nil {
		return importer.Lint(ctx, f.source, f.options)
	}
	source := f.source
	if endpoint, isEndpoint := source.(importer.Endpoint); isEndpoint {
		endpoint.Probe = true
		source = endpoint
	}
	source = rereadable(source)
	report, err := importer.Lint(ctx, source, f.options)
	if err != nil || !rejectsShape(report) {
		return report, err
	}
	report.OnceFixed, err = f.lintOnceFixed(ctx, source)
	return report, err
}

var shapeRules = []string{"content-type", "not-array", "invalid-json"}

// rejectsShape reports whether the first page was refused for its form, before any row was looked at.
func rejectsShape(report *importer.Report) bool {
	return report.Rows.Read == 0 && slices.ContainsFunc(report.Findings, func(f validate.Finding) bool {
		return f.Severity == validate.Error && slices.Contains(shapeRules, f.Code)
	})
}

// lintOnceFixed reads the source as init would. It returns no report if that finds no way to read it.
func (f *Feed) lintOnceFixed(ctx context.Context, source importer.Source) (*importer.Report, error) {
	found, err := f.discover(ctx, source)
	if err != nil || !found.IsBridged() {
		return nil, ctx.Err() // the first report stands by itself
	}
	source, options := f.asDiscovered(source, found)
	options.Record = nil // a baseline is of the source as it is
	return importer.Lint(ctx, source, options)
}
