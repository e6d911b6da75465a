package report

import (
	"fmt"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
)

// Outcome says in one line what an import did.
func Outcome(source importer.SourceSummary, rows importer.RowCounts, diff importer.DiffCounts) string {
	parts := []string{"nothing stored"}
	if diff.Applied {
		parts[0] = fmt.Sprintf("%d insert, %d update, %d unchanged, %d invalid", diff.Insert, diff.Update, diff.Unchanged, rows.Invalid)
	}
	if diff.HeldBack {
		parts = append(parts, "held back by a guard")
	}
	if diff.Pruned > 0 {
		parts = append(parts, fmt.Sprintf("%d pruned", diff.Pruned))
	}
	if !source.Complete {
		parts = append(parts, "incomplete read")
	}
	if details := details(source); details != "" {
		parts = append(parts, details)
	}
	return strings.Join(parts, ", ")
}
