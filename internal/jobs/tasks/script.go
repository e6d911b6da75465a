package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/script"
)

// scriptAction reads and checks the task's script.
func (s *Set) scriptAction(task config.Task, services map[string]remote) (action, error) {
	text, err := config.ReadText(task.Script)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	compiled, err := script.Compile(context.Background(), task.Script, string(text))
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, attempt *jobs.Attempt, changes parts) error {
		start := script.Start{
			Feed: s.feed, Run: attempt.Run, Event: cmp.Or(attempt.Event, string(config.Changes)), Cause: attempt.Cause,
			Attempt: attempt.Number, LastError: attempt.LastError, Services: slices.Sorted(maps.Keys(services)),
		}
		return compiled.Run(ctx, task.Timeout, start, script.World{
			Log:     func(level slog.Level, text string) { attempt.Log.Log(ctx, level, s.redact(text)) },
			Changes: func(visit func([]byte) error) error { return changes(0, visit) },
			Request: func(ctx context.Context, r script.Request) (int, []byte, error) {
				reply, err := services[r.Service].request(ctx, r)
				if err != nil {
					return 0, nil, errors.New(s.redact(err.Error()))
				}
				return reply.Status, reply.Body, nil
			},
		})
	}, nil
}

// request adds a script's path to the service's URL, and to its query.
func (service remote) request(ctx context.Context, r script.Request) (httpx.Reply, error) {
	base := *service.url
	base.RawQuery = ""
	path := r.Path
	beforeQuery, _, _ := strings.Cut(path, "?")
	namesHost := strings.Contains(beforeQuery, "://") || strings.HasPrefix(path, "//")
	if !namesHost && path != "" {
		path = strings.TrimSuffix(base.String(), "/") + "/" + strings.TrimPrefix(path, "/")
	}
	target, err := httpx.Resolve(&base, path)
	if err != nil || !httpx.SameOrigin(target, service.url) {
		return httpx.Reply{}, errors.New("the path must stay on the service's origin")
	}
	target.RawQuery = strings.Trim(service.url.RawQuery+"&"+target.RawQuery, "&")
	request := httpx.JSON(strings.ToUpper(r.Method), target, r.Body)
	request.Raw = true
	return service.client.Call(ctx, request)
}
