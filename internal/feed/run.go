package feed

import (
	"context"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/store"
)

// WithProgress returns the feed with a listener for its runs, which may be nil.
func (f *Feed) WithProgress(listener func(importer.Progress)) *Feed {
	watched := *f
	watched.options.Progress = listener
	return &watched
}

// DiffAgainst reports what an import would change in rows that come from elsewhere than the feed's store.
func (f *Feed) DiffAgainst(ctx context.Context, rows importer.Store) (*importer.Report, error) {
	return importer.Diff(ctx, f.source, rows, f.options)
}

// Diff reports what [Feed.Import] would do.
func (f *Feed) Diff(ctx context.Context, stored *store.Feed) (*importer.Report, error) {
	source, _, err := f.resume(ctx, stored)
	if err != nil {
		return nil, err
	}
	return importer.Diff(ctx, source, stored, f.options)
}

// Import reads the source into a store.
func (f *Feed) Import(ctx context.Context, into *store.Store, hooks []store.Hook) (*importer.Report, error) {
	return into.Import(ctx, store.Import{Feed: f.Name(), Hooks: hooks, History: f.history}, func(w *store.Writer) (*importer.Report, error) {
		source, nextMark, err := f.resume(ctx, &w.Feed)
		if err != nil {
			return nil, err
		}
		w.NextMark = nextMark
		return importer.Import(ctx, source, w, f.options)
	})
}

// Preview shows some rows as they are sent and as they would be stored.
func (f *Feed) Preview(ctx context.Context, selection importer.Selection) ([]importer.ShownRow, *importer.Report, error) {
	return importer.Preview(ctx, f.source, f.options, selection)
}
