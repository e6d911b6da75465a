package importer

import (
	"context"
	"maps"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
)

// Outline returns what a report of the source says before anything is read: its mapping,
// what it assumes, and whether the source is bridged. It makes no request.
func Outline(ctx context.Context, source Source, options Options) (*Report, error) {
	r, err := newRun(ctx, "outline", source, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	report := r.report
	report.Mapping = r.mapping
	report.Assumes = r.assumes()
	return &report, nil
}

// assumes returns what the run uses that Flyo is not documented to offer.
func (r *run) assumes() []string {
	hasHeader := func(c Credential) bool { return len(c.Header) > 0 }
	used := map[string]bool{
		"headers": len(r.about.Header) > 0 || slices.ContainsFunc(r.options.Credentials, hasHeader),
		"ca-cert": r.options.RootCAs != nil,
	}
	for _, f := range r.mapping.Fields {
		kind := normalize.Type(f.Type)
		for key, isUsed := range map[string]bool{
			"nested-path": slices.ContainsFunc(f.From, isNested), "day-first": f.DayFirst != nil,
			"timezone": f.Timezone != "" || r.mapping.Timezone != "" && kind.IsDate(),
			"hash":     f.Hash, "join": f.Join != nil, "default": f.Default != nil, "url": f.URL != "", "first": f.First, "list": f.List,
			"blank": f.Blank != nil, "base": f.Base != "", "html": f.HTML != "",
			"number": kind == normalize.Number, "boolean": kind == normalize.Boolean,
		} {
			used[key] = used[key] || isUsed
		}
	}
	maps.DeleteFunc(used, func(_ string, isUsed bool) bool { return !isUsed })
	return append([]string{}, slices.Sorted(maps.Keys(used))...)
}

func isNested(path string) bool { return len(jsonx.Steps(path)) > 1 }
