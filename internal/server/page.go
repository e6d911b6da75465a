package server

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/flyo-import/flyo-import/internal/health"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/store"
)

// This file has the pages for people: the status, a feed's fix list, and the form that asks for the token.

//go:embed page.tmpl
var pageSource string

var pages = sync.OnceValue(func() *template.Template {
	var style strings.Builder
	_ = report.WriteStyle(&style) // it has no data that could fail
	return template.Must(template.New("").Parse(pageSource + `{{define "report-style"}}` + style.String() + `{{end}}`))
})

// A feed's chart shows so many runs.
const chartedRuns = 20

type overview struct {
	Headline string
	IsDown   bool
	Counts   []string
	Now      string
	Feeds    []feedLine
}

type feedLine struct {
	Name, Link  string
	State       health.State
	Rows        string
	Age, Since  string // of the last complete import
	Cause, Jobs string
	Bars        []bar // the oldest first
	ChartText   string
}

// A bar is one run. Its height is its valid rows, as a percentage of the most that any run in the chart had.
type bar struct {
	State  health.State
	Height int
	Title  string
}

func (s *Server) statusPage(w http.ResponseWriter, r *http.Request) {
	statuses := s.check(r.Context(), chartedRuns)
	slices.SortStableFunc(statuses, func(a, b health.Status) int { return urgency(a) - urgency(b) })
	page := summarize(statuses)
	if s.Refused.Load() != nil {
		page.IsDown = true
		page.Headline += "; a changed config has an error"
	}
	for _, status := range statuses {
		line := lineOf(status)
		if len(status.Runs) > 0 {
			line.Link = "feeds/" + url.PathEscape(status.Feed) + "/report" + tokenQuery(r)
		}
		page.Feeds = append(page.Feeds, line)
	}
	writePage(w, http.StatusOK, "status", page)
}

// urgency is lower for what needs attention sooner. Failed jobs and a refused config come right after the feeds that are down.
func urgency(status health.Status) int {
	if !status.State.IsDown() && (status.FailedJobs > 0 || status.Error != nil) {
		return 2*slices.Index(health.States, health.Stale) + 1
	}
	return 2 * slices.Index(health.States, status.State)
}

// tokenQuery passes the token on to a link, if the request had it in its own URL.
func tokenQuery(r *http.Request) string {
	if token := r.URL.Query().Get("token"); token != "" {
		return "?" + url.Values{"token": {token}}.Encode()
	}
	return ""
}

func summarize(statuses []health.Status) overview {
	page := overview{Now: time.Now().UTC().Format(time.DateTime), Headline: "No feed is failing or stale"}
	counts, failedJobs := map[health.State]int{}, 0
	for _, status := range statuses {
		counts[status.State]++
		failedJobs += status.FailedJobs
	}
	for _, state := range health.States {
		if counts[state] > 0 {
			page.Counts = append(page.Counts, fmt.Sprint(counts[state], " ", strings.Replace(string(state), "findings", "with findings", 1)))
		}
	}
	if failedJobs > 0 {
		page.Counts = append(page.Counts, english.Plural(failedJobs, "failed job", ""))
	}
	if down := counts[health.Failing] + counts[health.Stale]; down > 0 {
		page.IsDown = true
		page.Headline = fmt.Sprintf("%d of %s %s attention", down, english.Plural(len(statuses), "feed", ""), english.PluralWord(down, "needs", "need"))
	}
	return page
}

func lineOf(status health.Status) feedLine {
	line := feedLine{Name: report.Printable(status.Feed), State: status.State, Age: "never"}
	line.Rows = humanize.Comma(int64(status.Rows)) + english.PluralWord(status.Rows, " row", " rows")
	if status.Unreadable {
		line.Rows, line.Age = "", "unknown"
	}
	if status.LastSuccess != nil {
		at, _ := time.Parse(time.RFC3339, *status.LastSuccess) // the store wrote it
		line.Age, line.Since = humanize.Time(at), *status.LastSuccess
	}
	if status.Error != nil {
		line.Cause = report.Printable(*status.Error)
	} else if status.State == health.Findings && status.Runs[0].Rows.Invalid > 0 {
		line.Cause = english.Plural(status.Runs[0].Rows.Invalid, "invalid row", "")
	}
	if status.FailedJobs > 0 {
		line.Jobs = english.Plural(status.FailedJobs, "failed job", "")
	}
	line.Bars, line.ChartText = chartOf(status.Runs)
	return line
}

func chartOf(runs []store.Run) (bars []bar, text string) {
	const lowest = 15 // so that a run without rows is seen
	most, failed := 1, 0
	for _, run := range runs {
		if run.Rows != nil {
			most = max(most, run.Rows.Valid)
		}
	}
	for _, run := range slices.Backward(runs) {
		b := bar{State: health.StateAfter(run), Height: 100}
		outcome := "failed"
		if run.Diff != nil {
			outcome = report.Outcome(*run.Source, *run.Rows, *run.Diff)
		}
		if b.State == health.Failing {
			failed++
		} else {
			b.Height = max(lowest, 100*run.Rows.Valid/most)
		}
		b.Title = report.Printable(fmt.Sprintf("%.10s %.5s: %s", run.StartedAt, run.StartedAt[min(11, len(run.StartedAt)):], outcome))
		bars = append(bars, b)
	}
	return bars, fmt.Sprintf("%d of the last %s failed", failed, english.Plural(len(runs), "run", ""))
}

func (s *Server) reportPage(w http.ResponseWriter, r *http.Request) {
	feed := s.Feeds[r.PathValue("name")]
	if feed == nil {
		writePage(w, http.StatusNotFound, "note", "There is no such feed.")
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
	defer cancel()
	status := health.Check(ctx, []*health.Feed{feed.Health}, 1)[0]
	if len(status.Runs) == 0 && !status.Unreadable {
		writePage(w, http.StatusNotFound, "note", "This feed has not been imported yet.")
		return
	}
	if status.Unreadable || status.Runs[0].Diff == nil {
		writePage(w, http.StatusOK, "note", "There is no fix list, because the last run failed: "+report.Printable(*status.Error))
		return
	}
	latest, err := s.report(r.Context(), status.Feed, status.Runs[0].ID)
	if err != nil {
		s.StoreDown(w, r, err)
		return
	}
	html, _ := report.Find("html") // it is one of ours
	setPageHeaders(w)
	_ = html.Write(w, latest, false) // it fails only when the client has gone
}

func (*Server) askToLogIn(w http.ResponseWriter, r *http.Request) {
	wasWrong := r.Method == http.MethodPost || r.URL.Query().Has("token")
	w.Header().Set("WWW-Authenticate", "Bearer")
	writePage(w, http.StatusUnauthorized, "login", wasWrong)
}

func setPageHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
}

func writePage[T any](w http.ResponseWriter, status int, name string, data T) {
	var page bytes.Buffer
	if err := pages().ExecuteTemplate(&page, name, data); err != nil {
		Refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	setPageHeaders(w)
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // it fails only when the client has gone
}
