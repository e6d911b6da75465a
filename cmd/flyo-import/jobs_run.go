package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/host"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
)

// howToRunJobs takes the path of the feed's config.
func howToRunJobs(c *cli.Context, path string) string {
	command := "flyo-import jobs run"
	if c.IsSet("config") {
		command += " -c " + path
	}
	if location := c.String("store"); location != os.Getenv("FLYO_STORE") {
		command += " --store " + httpx.MaskURL(location)
	}
	return "Unless serve is running: " + command
}

// withHandlers is for a command that needs to know what the feed's jobs do.
func withHandlers(c *cli.Context, use func(*host.Feed) error) error {
	f, err := loadFeed(c, cmp.Or(lastConfig(c), config.DefaultFile))
	if err != nil {
		return err
	}
	h := host.New(newLogger(c), nil, &host.Stores{})
	defer h.Close()
	hosted, err := h.Add(f, true)
	if err != nil {
		return usage(err)
	}
	if err := h.Open(c.Context); err != nil {
		return err
	}
	return use(hosted)
}

func runJobs(c *cli.Context) error {
	return withHandlers(c, func(hosted *host.Feed) error { return drain(c, hosted) })
}

func drain(c *cli.Context, hosted *host.Feed) error {
	hosted.Announce(c.Context)
	failed, err := hosted.Queue.Drain(c.Context)
	switch {
	case err != nil:
		return err
	case len(failed) > 0:
		return cmp.Or(say(c, "%sAfter a fix: flyo-import jobs retry ID\n", jobTable(failed)), error(exit(exitFindings)))
	case c.Bool("quiet"):
		return nil
	}
	left, err := hosted.Queue.List(c.Context)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(left, func(job jobs.Job) bool { return job.State == jobs.Pending }) {
		return say(c, "No job failed. What is still pending is work for flyo-import serve.\n")
	}
	return say(c, "Nothing is pending, and no job failed.\n")
}
