package ordered

import (
	"slices"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/validate"
)

// A Window is the time that a report covers. To is its last second, as the service is told it.
type Window struct{ From, To time.Time }

// window ends at the latest ends_at that has passed. It reaches back to the
// mark, where the last whole import ended, so that missed days are caught up.
func window(report *config.Report, now time.Time, mark string) Window {
	end := now.UTC().Truncate(time.Second)
	if report.EndsAt != nil {
		end = end.Add(-*report.EndsAt).Truncate(24 * time.Hour).Add(*report.EndsAt)
	}
	w := Window{end.Add(-report.Length), end.Add(-time.Second)}
	if reached, err := time.Parse(time.RFC3339, mark); err == nil && reached.Before(w.From) {
		w.From = reached
	}
	return w
}

// Since fixes the window, given the feed's mark. next gives the mark that an
// import of it reaches, and is nil if the window was chosen by hand.
func (s Source) Since(mark string) (fixed Source, next func(*importer.Report) string) {
	w := window(s.Report, time.Now(), mark)
	if s.Window == (Window{}) {
		next = func(report *importer.Report) string {
			// No later report has these rows, and their files may well be there next time.
			lacksFile := func(f validate.Finding) bool { return f.Code == fileUnreachable.Code && f.Reaches(validate.Error) }
			if slices.ContainsFunc(report.Findings, lacksFile) {
				return store.Stamp(w.From)
			}
			return store.Stamp(w.To.Add(time.Second))
		}
	}
	if s.Window.To.IsZero() {
		s.Window.To = w.To
	} else {
		w.From = s.Window.To.Add(time.Second - s.Report.Length)
	}
	if s.Window.From.IsZero() {
		s.Window.From = w.From
	}
	return s, next
}
