package host

import (
	"context"
	"errors"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

const importJob = jobs.BuiltIn + "import"

func withSchedule(h *Host, f *Feed) (attacher, error) {
	if h.server == nil {
		return nil, nil
	}
	schedule, err := f.Config().Schedule.Get()
	if err != nil || schedule == nil {
		return nil, err
	}
	if err := f.CheckImport(); err != nil {
		return nil, err
	}
	return func(context.Context) error {
		f.Queue.Handle(importJob, jobs.Handler{Attempts: 1, ServeOnly: true, Work: f.importOnSchedule})
		h.services = append(h.services, func(ctx context.Context) { f.Queue.Schedule(ctx, importJob, schedule) })
		return nil
	}, nil
}

// importOnSchedule does not fail for what is wrong with the source. That is in the run, and the next import is its retry.
func (f *Feed) importOnSchedule(ctx context.Context, attempt *jobs.Attempt) (string, error) {
	result, err := f.Import(ctx, nil)
	if errors.Is(err, store.ErrLocked) {
		return "left out, since another import was running", nil
	}
	if err != nil {
		return "", err
	}
	summary := []string{report.Outcome(result.Source, result.Rows, *result.Diff)}
	for _, finding := range result.Findings {
		if finding.Reaches(result.FailOn) {
			attempt.Log.Warn(finding.Message, "code", finding.Code, "field", finding.Field, "count", finding.Count)
			summary = append(summary, finding.Code)
		}
	}
	return strings.Join(summary, "; "), nil
}
