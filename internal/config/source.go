package config

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// A Shape is how a source outside the contract is read. The zero value is the contract's.
type Shape struct {
	Format     string // csv or jsonl; empty for JSON
	Rows, Next string // paths in a JSON body
	MaxPages   int
	Delimiter  rune
	SkipRows   int
}

func (r *reader) shape(source *node) Shape {
	formats := []string{"json", "jsonl", "csv"}
	if !source.get("report").empty() {
		formats = []string{"csv", "jsonl", "json"}
	}
	s := Shape{
		Format: r.oneOf(source.get("format"), formats...), Rows: r.text(source.get("rows")), Next: r.text(source.get("next")),
		MaxPages: r.number(source.get("max_pages"), 0, 1, 1_000_000), SkipRows: r.number(source.get("skip_rows"), 0, 0, 1_000_000),
	}
	for _, only := range [][2]string{{"rows", "json"}, {"next", "json"}, {"delimiter", "csv"}, {"skip_rows", "csv"}} {
		if n := source.get(only[0]); !n.empty() && s.Format != only[1] {
			r.fail(n, "it is for format: "+only[1])
		}
	}
	if s.Format == "json" {
		s.Format = ""
	}
	if n := source.get("delimiter"); !n.empty() {
		text := strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(r.text(n))
		if s.Delimiter, _ = utf8.DecodeRuneInString(text); utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00\uFFFD") {
			r.fail(n, fmt.Sprintf(`expected one character such as ";", or tab, not %q`, text))
		}
	}
	return s
}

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
	} else if !source.get("url").empty() {
		r.fail(n, "a source has either a url or a report")
	}
	r.keys(n, "request", "status", "download", "window")
	step := func(name string, keys ...string) (*node, URL) {
		step := n.get(name)
		if step.empty() {
			r.fail(n, "it needs the step "+name)
			return n, URL{}
		}
		r.keys(step, keys...)
		remote := r.remote(step)
		return step, URL{remote.URL, remote.Masked}
	}
	report := &Report{Body: []byte("{}")}
	var request, status, download *node
	request, report.Request = step("request", "url", "body", "id")
	status, report.Status = step("status", "url", "field", "ready", "failed", "every", "timeout")
	download, report.Download = step("download", "url", "field")
	report.IDPath, report.StatePath, report.URLPath = r.need(request, "id", r.text), r.need(status, "field", r.text), r.need(download, "field", r.text)
	if body := request.get("body"); !body.empty() {
		report.Body = r.json(body, r.secret)
	}
	if failed := status.get("failed"); !failed.empty() && (failed.kind != listNode || failed.items != nil) {
		report.Failed = r.list(failed)
	}
	if report.Ready = r.list(status.get("ready")); report.Ready == nil {
		r.fail(status, "it needs a value for ready")
	}
	report.Every, report.Timeout = r.duration(status.get("every"), 10*time.Second), r.duration(status.get("timeout"), 30*time.Minute)

	window := n.get("window")
	r.keys(window, "length", "ends_at")
	report.Length = r.duration(window.get("length"), 24*time.Hour)
	if at := window.get("ends_at"); !at.empty() {
		clock, err := time.Parse("15:04", r.text(at))
		if report.EndsAt = new(time.Duration(clock.Hour()*60+clock.Minute()) * time.Minute); err != nil {
			r.fail(at, fmt.Sprintf(`expected a time of day in UTC such as "08:00", not %q`, r.text(at)))
		}
	}
	return report
}
