package httpx

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"
)

func (s *Session) log(ctx context.Context, request *http.Request, status int, took time.Duration, err error) {
	if s.config.Log == nil || !s.config.Log.Enabled(ctx, slog.LevelDebug) {
		return
	}
	attrs := []slog.Attr{
		slog.String("url", s.redactor.URL(request.URL.String())),
		slog.Int("status", status),
		slog.Duration("took", took.Round(100*time.Microsecond)),
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Cause != Status {
		attrs = append(attrs, slog.String("error", s.redactor.Text(failure.Error())))
	}
	s.config.Log.LogAttrs(ctx, slog.LevelDebug, request.Method, attrs...)
}
