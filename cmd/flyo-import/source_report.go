package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/connect/formats"
	"github.com/flyo-import/flyo-import/internal/connect/ordered"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
)

func (f *feed) orderReports(report *config.Report, format importer.Format) error {
	header, err := f.config.Header.Get()
	given, givenErr := readHeaders(f.c)
	flags, source := flagReader{Context: f.c}, ordered.Source{Report: report, Login: httpx.Credential{URL: report.Request.Raw, Masked: report.Request.Masked, Header: header.Clone()}, Format: format, MaxSize: f.options.MaxPageSize}
	flags.instant("from", &source.Window.From)
	flags.instant("to", &source.Window.To)
	if err = cmp.Or(usage(err), givenErr, flags.err); err != nil {
		return err
	}
	if !source.Window.To.IsZero() {
		source.Window.To = source.Window.To.Add(-time.Second)
	}
	if fixed, _ := source.Since(""); fixed.Window.To.Before(fixed.Window.From) {
		return usage(errors.New("the window ends before it starts; check --from and --to"))
	}
	switch table := format.(type) {
	case nil:
		source.Format = formats.Wrapped{}
	case formats.CSV:
		for _, field := range f.options.Mapping.Fields {
			if field.Name == mapping.SourceID {
				table.Key = append(slices.Clip(field.From), field.Name)[0]
			}
		}
		source.Format = table
	}
	maps.Copy(source.Login.Header, given)
	f.options.Credentials = append(f.options.Credentials, importer.Credential{URL: report.Request.Raw, Masked: report.Request.Masked, Header: source.Login.Header})
	source.Session = f.network()
	f.source = source
	return nil
}

// resume returns the source from where the stored feed has got to, and the mark that its import reaches.
func (f *feed) resume(ctx context.Context, stored *store.Feed) (source importer.Source, next func(*importer.Report) string, err error) {
	windowed, ok := f.source.(ordered.Source)
	if !ok {
		return f.source, nil, nil
	}
	mark, err := stored.Mark(ctx)
	source, next = windowed.Since(mark)
	return source, next, err
}
