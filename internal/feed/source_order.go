package feed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/connect/ordered"
	"github.com/flyo-import/flyo-import/internal/formats"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
)

// newOrder returns the source for a report that has to be ordered.
func (f *Feed) newOrder(report *config.Report, shape config.Shape) (importer.Source, []httpx.Credential, error) {
	login, loginErr := f.configuredLogin(report.Request)
	request, requestErr := f.config.Request.Get()
	if err := cmp.Or(loginErr, requestErr); err != nil {
		return nil, nil, err
	}
	login.Header = login.Header.Clone()
	maps.Copy(login.Header, f.overrides.Header)
	login.Interval = request.Interval

	shape.Format.IDColumn = idColumn(f.options.Mapping)
	source := ordered.Source{
		Report: report, Login: login, Session: f.Session(), Paging: shape.Paging,
		Format: shape.Format.Decoder(), MaxSize: f.optionsFor(shape).MaxPageSize,
		Window: ordered.Window{From: f.overrides.From},
	}
	if source.Format == nil {
		source.Format = formats.Wrapped{}
	}
	if !f.overrides.To.IsZero() {
		source.Window.To = f.overrides.To.Add(-time.Second) // a window includes its last second
	}
	if fixed, _ := source.Since(""); fixed.Window.To.Before(fixed.Window.From) {
		return nil, nil, errors.New("the window ends before it starts; check --from and --to")
	}
	return source, []httpx.Credential{login}, nil
}

func idColumn(m mapping.Mapping) string {
	for _, field := range m.Fields {
		if field.Name == mapping.SourceID && len(field.From) > 0 {
			return field.From[0]
		}
		if field.Name == mapping.SourceID {
			return field.Name
		}
	}
	return ""
}

// resume returns the source from where the stored feed has got to, and the mark that its import reaches.
func (f *Feed) resume(ctx context.Context, stored *store.Feed) (source importer.Source, next func(*importer.Report) string, err error) {
	order, isOrder := f.source.(ordered.Source)
	if !isOrder {
		return f.source, nil, nil
	}
	mark, err := stored.Mark(ctx)
	source, next = order.Since(mark)
	return source, next, err
}
