package main

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/report"
)

func newLogger(c *cli.Context) *slog.Logger {
	options := &slog.HandlerOptions{}
	if c.Bool("verbose") {
		options.Level = slog.LevelDebug
	} else if c.Bool("quiet") {
		options.Level = slog.LevelWarn
	}
	if c.String("log-format") == "json" {
		return slog.New(slog.NewJSONHandler(c.App.ErrWriter, options))
	}
	return slog.New(slog.NewTextHandler(c.App.ErrWriter, options))
}

// announcePause says why nothing will happen for a while.
func announcePause(c *cli.Context, host string, wait time.Duration) {
	wait = max(wait.Round(time.Second), time.Second)
	if hasLog := c.String("log-format") != ""; hasLog {
		newLogger(c).Warn("waiting, as Retry-After asks", "host", host, "wait", wait)
		return
	}
	_, _ = fmt.Fprintf(c.App.ErrWriter, "flyo-import: waiting %s, as %s asks with Retry-After\n", wait, report.Printable(host))
}
