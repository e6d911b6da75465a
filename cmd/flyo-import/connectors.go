package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/flyo-import/flyo-import/internal/connect/archive"
	"github.com/flyo-import/flyo-import/internal/connect/datahub"
	"github.com/flyo-import/flyo-import/internal/connect/flowlyze"
	"github.com/flyo-import/flyo-import/internal/connect/push"
	"github.com/flyo-import/flyo-import/internal/httpx"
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
		summary := []string{describeRun(store.Run{Summary: store.Summary{Source: &report.Source, Rows: &report.Rows, Diff: report.Diff}})}
		for _, finding := range report.Findings {
			if finding.Reaches(report.FailOn) {
				attempt.Log.Warn(finding.Message, "code", finding.Code, "field", finding.Field, "count", finding.Count)
				summary = append(summary, finding.Code)
			}
		}
		return strings.Join(summary, "; "), nil // what is wrong with the source is in the run, and the next import is its retry
	}
	return func(context.Context) error {
		f.queue.Handle(name, jobs.Handler{Attempts: 1, ServeOnly: true, Work: work})
		h.services = append(h.services, func(ctx context.Context) { f.queue.Schedule(ctx, name, schedule) })
		return nil
	}, cmp.Or(f.findSource(), f.needMapping())
}

func withArchive(_ *host, f *feed) (func(context.Context) error, error) {
	configured, err := f.config.Archive.Get()
	if err != nil || configured == nil {
		return nil, err
	}
	options, err := f.fileOptions()
	if err != nil {
		return nil, err
	}
	var credentials []httpx.Credential
	for _, c := range options.Credentials {
		credentials = append(credentials, httpx.Credential(c))
	}
	files, err := archive.New(configured, options.Mapping.Fields, f.network(), credentials)
	return func(context.Context) error {
		f.hooks = append(f.hooks, files.Attach(f.store, f.queue))
		return nil
	}, err
}

func withFlowlyze(h *host, f *feed) (func(context.Context) error, error) {
	if h.server == nil {
		return nil, nil
	}
	configured, err := f.config.Flowlyze.Get()
	if err != nil || configured == nil {
		return nil, err
	}
	if h.flowlyze == nil {
		h.flowlyze = flowlyze.NewDirectory(h.server)
	}
	options, err := f.fileOptions()
	return func(ctx context.Context) error {
		return h.flowlyze.Add(ctx, configured, push.Target{Store: f.store, Options: options, Hooks: &f.hooks}, f.queue)
	}, cmp.Or(err, f.needMapping())
}

func withDataHub(h *host, f *feed) (func(context.Context) error, error) {
	configured, err := f.config.DataHub.Get()
	if err != nil || configured == nil {
		return nil, err
	}
	login := [3]string{configured.Hub.URL, configured.Login, configured.System}
	exchange := h.exchanges[login]
	if exchange == nil {
		exchange = datahub.NewExchange(configured, f.network(), h.log)
		h.exchanges[login], h.services = exchange, append(h.services, exchange.Poll)
	}
	options, err := f.fileOptions()
	return func(ctx context.Context) error {
		if h.server != nil {
			h.server.Feeds[options.Feed].Health["datahub"] = exchange.Health
		}
		hook, err := exchange.Add(ctx, configured, push.Target{Store: f.store, Options: options, Hooks: &f.hooks}, f.queue)
		f.hooks = append(f.hooks, hook)
		return err
	}, cmp.Or(err, f.needMapping())
}
