package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/host"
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
func withQueue(c *cli.Context, writes bool, use func(*jobs.Queue) error) error {
	t, err := configuredTarget(c)
	if err != nil {
		return err
	}
	return withReadOnlyStore(c, t.Store, func(s *store.Store) error {
		hasJobs, err := jobs.Exist(c.Context, s)
		switch {
		case err != nil:
			return err
		case !hasJobs:
			return use(nil)
		case writes:
			return withWritableStore(c, t.Store, func(_ *store.Store, engine *jobs.Engine) error { return use(queueOf(engine, t.Feed)) })
		}
		engine, err := jobs.New(c.Context, s, newLogger(c))
		if err != nil {
			return err
		}
		return use(engine.Queue(t.Feed, nil))
	})
}

// queueOf returns nil for the nil engine of a store that has no jobs.
func queueOf(engine *jobs.Engine, feed string) *jobs.Queue {
	if engine == nil {
		return nil
	}
	return engine.Queue(feed, nil)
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

// jobsOf also takes the nil queue of a store that has never had a job.
func jobsOf(c *cli.Context, q *jobs.Queue) ([]jobs.Job, error) {
	if q == nil {
		return []jobs.Job{}, nil
	}
	return q.List(c.Context)
}

func listJobs(c *cli.Context) error {
	return withQueue(c, false, func(q *jobs.Queue) error {
		list, err := jobsOf(c, q)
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
		id, attempts := strconv.FormatInt(job.ID, 10), strconv.Itoa(len(job.Attempts))
		rows = append(rows, []string{id, plainTime(job.CreatedAt), job.Task, job.State, attempts, last})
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

func retryFailed(c *cli.Context, q *jobs.Queue) error {
	list, err := jobsOf(c, q)
	if err != nil {
		return err
	}
	list = slices.DeleteFunc(list, func(job jobs.Job) bool { return job.State != jobs.Failed })
	for _, job := range list {
		if err := q.Retry(c.Context, job.ID); err != nil {
			return err
		}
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
