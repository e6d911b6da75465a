// Package importer is the pipeline: it reads a source page by page, maps and
// checks the rows, compares them with a store and applies the difference.
//
// [Lint], [Diff] and [Import] each return one [Report]. Whatever is wrong with
// the source is a finding in it. An error means that the options are wrong,
// the context ended, or the store or the disk failed.
package importer

import (
	"context"
	"errors"
)

// Lint checks a source and touches no store. Without a mapping it infers one.
func Lint(ctx context.Context, source Source, options Options) (*Report, error) {
	r, err := newRun(ctx, "lint", source, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.read(); err != nil {
		return nil, err
	}
	r.guardRowCount(0)
	if err := r.readAgain(); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

// Diff reports what [Import] would do. It never calls the store's Apply.
func Diff(ctx context.Context, source Source, store Store, options Options) (*Report, error) {
	return compare(ctx, "diff", source, store, options)
}

// Import stores the valid rows that are new or changed, in one call of the store's Apply.
func Import(ctx context.Context, source Source, store Store, options Options) (*Report, error) {
	return compare(ctx, "import", source, store, options)
}

func compare(ctx context.Context, command string, source Source, store Store, options Options) (*Report, error) {
	if !options.mapped() {
		return nil, errors.New(command + " needs a mapping")
	}
	r, err := newRun(ctx, command, source, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	changes := newChangeList(r, store)
	defer changes.close()
	if err := r.startComparison(changes); err != nil {
		return nil, err
	}
	if err := r.read(); err != nil {
		return nil, err
	}
	if err := r.finishComparison(changes); err != nil {
		return nil, err
	}
	report := r.finish()
	if !r.writes() || r.storesNothing() {
		return report, nil
	}
	report.Diff.Applied = true
	if err := store.Apply(ctx, changes.changeset(r, report)); err != nil {
		return nil, err
	}
	return report, nil
}
