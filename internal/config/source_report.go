package config

import (
	"fmt"
	"time"
)

// A Report is a source that has to be ordered. Its paths are those of values in the service's answers.
type Report struct {
	Request, Status, Download  URL
	Body                       []byte // JSON
	IDPath, StatePath, URLPath string
	Ready, Failed              []string
	Every, Timeout             time.Duration
	Length                     time.Duration  // of the window
	EndsAt                     *time.Duration // since midnight UTC; nil for now
}

func (r *reader) report(source *node) *Report {
	n := source.get("report")
	if n.empty() {
		return nil
	}
	if !source.get("url").empty() {
		r.refuse(n, "a source has either a url or a report")
	}
	for _, key := range []string{"paging", "method", "body"} {
		if member := source.get(key); !member.empty() && n.isKnown() {
			r.refuse(member, "it is for a source with a url, and this one has a report")
		}
	}
	r.keys(n, "request", "status", "download", "window")
	report := &Report{Body: []byte("{}")}

	var request, status, download *node
	request, report.Request = r.reportStep(n, "request", "url", "body", "id")
	status, report.Status = r.reportStep(n, "status", "url", "field", "ready", "failed", "every", "timeout")
	download, report.Download = r.reportStep(n, "download", "url", "field")
	report.IDPath = r.need(request, "id", r.text)
	report.StatePath = r.need(status, "field", r.text)
	report.URLPath = r.need(download, "field", r.text)
	if body := request.get("body"); !body.empty() {
		report.Body = r.json(body, r.secret)
	}
	report.Failed = r.optionalList(status.get("failed"))
	report.Ready = r.list(status.get("ready"))
	if report.Ready == nil {
		r.lack(status, "ready", "it needs a value for ready")
	}
	report.Every = r.duration(status.get("every"), 10*time.Second)
	report.Timeout = r.duration(status.get("timeout"), 30*time.Minute)

	window := n.get("window")
	r.keys(window, "length", "ends_at")
	report.Length = r.duration(window.get("length"), 24*time.Hour)
	report.EndsAt = r.timeOfDay(window.get("ends_at"))
	return report
}

// reportStep returns one of a report's three calls, or nil, and its URL.
func (r *reader) reportStep(report *node, name string, keys ...string) (*node, URL) {
	step := report.get(name)
	if step.empty() {
		r.lack(report, name, "it needs the step "+name)
		return nil, URL{}
	}
	r.keys(step, keys...)
	remote := r.remote(step)
	return step, URL{remote.URL, remote.Masked}
}

func (r *reader) timeOfDay(n *node) *time.Duration {
	if n.empty() {
		return nil
	}
	clock, err := time.Parse("15:04", r.text(n))
	if err != nil {
		r.fail(n, fmt.Sprintf(`expected a time of day in UTC such as "08:00", not %q`, r.text(n)))
	}
	return new(time.Duration(clock.Hour()*60+clock.Minute()) * time.Minute)
}
