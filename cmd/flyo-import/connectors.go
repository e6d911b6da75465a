package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/jobs/tasks"
	"github.com/flyo-import/flyo-import/internal/store"
)

func withTasks(h *host, f *feed) (func(context.Context) error, error) {
	configured, err := f.config.Tasks.Get()
	if err != nil || len(configured.List) == 0 {
		return nil, err
	}
	set, err := tasks.New(f.options.Feed, configured, f.network(), h.log)
	return func(context.Context) error {
		f.hooks = append(f.hooks, set.Attach(f.store, f.queue))
		return nil
	}, err
}

func withSchedule(h *host, f *feed) (func(context.Context) error, error) {
	if h.server == nil {
		return nil, nil
	}
	schedule, err := f.config.Schedule.Get()
	if err != nil || schedule == nil {
		return nil, err
	}
	const name = "flyo:import"
	work := func(ctx context.Context, attempt *jobs.Attempt) (string, error) {
		report, err := f.load(ctx)
		if errors.Is(err, store.ErrLocked) {
			return "left out, since another import was running", nil
		} else if err != nil {
			return "", err
		}
		for _, finding := range report.Findings {
			if finding.Reaches(report.FailOn) {
				attempt.Log.Warn(finding.Message, "code", finding.Code, "field", finding.Field, "count", finding.Count)
			}
		}
		return describeRun(store.Run{Summary: store.Summary{Source: &report.Source, Rows: &report.Rows, Diff: report.Diff}}), nil
	}
	return func(context.Context) error {
		f.queue.Handle(name, jobs.Handler{Attempts: 1, ServeOnly: true, Work: work})
		h.services = append(h.services, func(ctx context.Context) { f.queue.Schedule(ctx, name, schedule) })
		return nil
	}, cmp.Or(f.findSource(), f.needMapping())
}
