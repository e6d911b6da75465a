package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/host"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

func jobsCommand() *cli.Command {
	sub := func(name, argument, does string, action cli.ActionFunc, flags ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: name, ArgsUsage: argument, Usage: does, Action: action, Flags: slices.Concat([]cli.Flag{configFlag(), storeFlag()}, flags),
			Description: "Example:\n   flyo-import jobs " + name + strings.Replace(argument, "ID", " 12", 1),
		}
	}
	format := func() cli.Flag { return choice("format", "`FORMAT` of the output", "text", "json") }
	return &cli.Command{
		Name:  "jobs",
		Usage: "list, run, retry, skip or advance the feed's background jobs",
		Description: `Examples:
   flyo-import jobs run
   flyo-import jobs list --format json`,
		Subcommands: []*cli.Command{
			sub("list", "", "list the jobs, oldest first", listJobs, format()),
			sub("show", "ID", "show a job with its attempts", showJob, format()),
			sub("retry", "ID", "retry a job with a new set of attempts; the ID \"failed\" retries all failed jobs", retryJob),
			sub("skip", "ID", "end a pending or failed job without running it", skipJob),
			sub("advance", "ID", "count a pending or failed task as succeeded, and start the tasks that follow it", advanceJob),
			sub("run", "", "run the pending jobs; exit 1 if one fails", runJobs, slices.Concat(checkFlags(), requestFlags())...),
		},
	}
}

// withQueue creates nothing. If the store has never had a job, the queue is nil.
func withQueue(c *cli.Context, writes bool, use func(*jobs.Queue) error) (err error) {
	t, err := configuredTarget(c)
	if err != nil {
		return err
	}
	s, err := store.OpenReadOnly(c.Context, t.Store)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.Close()) }() // it tells whether what was read is one state
	if exist, err := jobs.Exist(c.Context, s); err != nil {
		return err
	} else if !exist {
		return use(nil)
	}
	working := s
	if writes {
		if working, err = store.Open(c.Context, t.Store); err != nil {
			return err
		}
		defer func() { _ = working.Close() }()
	}
	engine, err := jobs.New(c.Context, working, newLogger(c))
	if err != nil {
		return err
	}
	if writes {
		if err := engine.Prepare(c.Context); err != nil {
			return err
		}
	}
	return use(engine.Queue(t.Feed, nil))
}

func withJob(c *cli.Context, writes bool, use func(q *jobs.Queue, id int64) error) error {
	return onJob(c, func(id int64) error {
		return withQueue(c, writes, func(q *jobs.Queue) error {
			if q == nil {
				return usage(errors.New("this feed has no jobs"))
			}
			return use(q, id)
		})
	})
}

func onJob(c *cli.Context, do func(id int64) error) error {
	id, err := strconv.ParseInt(c.Args().First(), 10, 64)
	if err != nil {
		return usage(fmt.Errorf("jobs %s takes the ID of a job; flyo-import jobs list shows them", c.Command.Name))
	}
	err = do(id)
	if errors.As(err, &jobs.Refusal{}) {
		return usage(fmt.Errorf("cannot %s job %d: %w", c.Command.Name, id, err))
	}
	return err
}

func listJobs(c *cli.Context) error {
	return withQueue(c, false, func(q *jobs.Queue) (err error) {
		list := []jobs.Job{}
		if q != nil {
			list, err = q.List(c.Context)
		}
		switch {
		case err != nil:
			return err
		case c.String("format") == "json":
			return report.JSON(c.App.Writer, list)
		case len(list) == 0:
			return say(c, "No jobs.\n")
		}
		return say(c, "%s", jobTable(list))
	})
}

func jobTable(list []jobs.Job) []byte {
	rows := [][]string{{"ID", "CREATED (UTC)", "TASK", "STATE", "ATTEMPTS", "RESULT"}}
	for _, job := range list {
		last := ""
		if n := len(job.Attempts); n > 0 {
			last = outcome(job.Attempts[n-1])
		}
		rows = append(rows, []string{strconv.FormatInt(job.ID, 10), plainTime(job.CreatedAt), job.Task, job.State, strconv.Itoa(len(job.Attempts)), last})
	}
	return report.Table(rows)
}

func outcome(e jobs.Entry) string { return *cmp.Or(e.Error, &e.Message) }

func showJob(c *cli.Context) error {
	return withJob(c, false, func(q *jobs.Queue, id int64) error {
		job, err := q.Get(c.Context, id)
		if err != nil {
			return err
		} else if c.String("format") == "json" {
			return report.JSON(c.App.Writer, job)
		}
		rows := [][]string{{"created", plainTime(job.CreatedAt)}}
		if job.Run != 0 {
			rows[0] = append(rows[0], fmt.Sprint("by run ", job.Run))
		}
		for _, e := range job.Attempts {
			status := "failed: "
			if e.Error == nil {
				status = "succeeded: "
			}
			rows = append(rows, []string{fmt.Sprint("attempt ", e.Number), plainTime(e.At), strings.TrimSuffix(status+outcome(e), ": ")})
		}
		if job.NextAt != "" {
			rows = append(rows, []string{"due", plainTime(job.NextAt)})
		}
		return say(c, "Job %d, %s: %s (times in UTC)\n%s", job.ID, report.Printable(job.Task), job.State, report.Table(rows))
	})
}

func retryFailed(c *cli.Context, q *jobs.Queue) (err error) {
	var list []jobs.Job
	if q != nil {
		list, err = q.List(c.Context)
	}
	list = slices.DeleteFunc(list, func(job jobs.Job) bool { return job.State != jobs.Failed })
	for _, job := range list {
		if err == nil {
			err = q.Retry(c.Context, job.ID)
		}
	}
	if err != nil {
		return err
	}
	return say(c, "%s pending again. %s\n", english.Plural(len(list), "job is", "jobs are"), howToRunJobs(c, lastConfig(c)))
}

func retryJob(c *cli.Context) error {
	if c.Args().First() == jobs.Failed {
		return withQueue(c, true, func(q *jobs.Queue) error { return retryFailed(c, q) })
	}
	return withJob(c, true, func(q *jobs.Queue, id int64) error {
		if err := q.Retry(c.Context, id); err != nil {
			return err
		}
		return say(c, "Job %d is pending. %s\n", id, howToRunJobs(c, lastConfig(c)))
	})
}

func skipJob(c *cli.Context) error {
	return withJob(c, true, func(q *jobs.Queue, id int64) error {
		if err := q.Skip(c.Context, id); err != nil {
			return err
		}
		return say(c, "Job %d is skipped.\n", id)
	})
}

func advanceJob(c *cli.Context) error {
	return onJob(c, func(id int64) error {
		return withHandlers(c, func(hosted *host.Feed) error {
			if err := hosted.Queue.Advance(c.Context, id); err != nil {
				return err
			}
			return say(c, "Job %d counts as succeeded, and any task that follows it is pending. %s\n", id, howToRunJobs(c, lastConfig(c)))
		})
	})
}

// howToRunJobs takes the path of the feed's config.
func howToRunJobs(c *cli.Context, path string) string {
	command := "flyo-import jobs run"
	if c.IsSet("config") {
		command += " -c " + path
	}
	if location := c.String("store"); location != os.Getenv("FLYO_STORE") {
		command += " --store " + (*httpx.Redactor)(nil).URL(location)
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
	if left, err := hosted.Queue.List(c.Context); err == nil && slices.ContainsFunc(left, func(job jobs.Job) bool { return job.State == jobs.Pending }) {
		return say(c, "No job failed. What is still pending is work for flyo-import serve.\n")
	}
	return say(c, "Nothing is pending, and no job failed.\n")
}
