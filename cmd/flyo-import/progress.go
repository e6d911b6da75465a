package main

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/validate"
)

// A run shorter than this shows no progress.
const progressDelay = 400 * time.Millisecond

// showProgress keeps one line on a terminal's stderr up to date, until stop clears it.
func showProgress(c *cli.Context) (show watcher, stop func()) {
	if c.Bool("quiet") || c.Bool("verbose") || !isTerminal(c.App.ErrWriter) {
		return nil, func() {}
	}
	var latest atomic.Pointer[importer.Progress]
	latest.Store(&importer.Progress{})
	show = func(p importer.Progress) { latest.Store(&p) }
	lang := validate.Lang(c.String("lang"))
	done, cleared := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(cleared)
		select {
		case <-done:
			return
		case <-time.After(progressDelay):
		}
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(c.App.ErrWriter), progressbar.OptionSpinnerType(14),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
		defer func() { _ = bar.Finish() }()
		for {
			bar.Describe(describeProgress(*latest.Load(), lang))
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return show, func() {
		close(done)
		<-cleared
	}
}

func describeProgress(p importer.Progress, lang validate.Lang) string {
	text := validate.Text{EN: "{1:page|pages}, {2:row|rows}", DE: "{1:Seite|Seiten}, {2:Zeile|Zeilen}"}
	if p.Waiting != "" {
		return validate.Text{EN: "waiting for {1}", DE: "warten auf {1}"}.With(report.Printable(p.Waiting)).In(lang)
	} else if p.Files > 0 {
		text.EN, text.DE = text.EN+", {3:} of {4:file|files}", text.DE+", {3:} von {4:Datei|Dateien}"
	}
	return text.With(strconv.Itoa(p.Pages), strconv.Itoa(p.Rows), strconv.Itoa(p.FilesChecked), strconv.Itoa(p.Files)).In(lang)
}

// sumProgress returns a watcher for each of some runs, which together tell one of their sum.
func sumProgress(show watcher, runs int) []watcher {
	watchers := make([]watcher, runs)
	var mu sync.Mutex
	var sum importer.Progress
	for i := 0; i < runs && show != nil; i++ {
		var last importer.Progress
		watchers[i] = func(p importer.Progress) {
			mu.Lock()
			defer mu.Unlock()
			sum.Pages += p.Pages - last.Pages
			sum.Rows += p.Rows - last.Rows
			sum.Files += p.Files - last.Files
			sum.FilesChecked += p.FilesChecked - last.FilesChecked
			last = p
			show(sum)
		}
	}
	return watchers
}
