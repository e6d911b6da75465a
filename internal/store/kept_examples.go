package store

import (
	"slices"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// A stored report has this many bytes of examples and changes. Its counts stay exact.
const keptExampleBytes = 1 << 20

// withFewerExamples takes the first of each list, then the second, and so on, so that every finding keeps some.
func withFewerExamples(report *importer.Report) *importer.Report {
	kept := *report
	kept.Changes = report.Changes[:0:0]
	kept.Findings = slices.Clone(report.Findings)
	longest := len(report.Changes)
	for i, finding := range report.Findings {
		kept.Findings[i].Examples = finding.Examples[:0:0]
		longest = max(longest, len(finding.Examples))
	}
	left := keptExampleBytes
	for place := 0; place < longest && left > 0; place++ {
		for i, finding := range report.Findings {
			kept.Findings[i].Examples = appendIfItFits(kept.Findings[i].Examples, finding.Examples, place, &left)
		}
		kept.Changes = appendIfItFits(kept.Changes, report.Changes, place, &left)
	}
	return &kept
}

func appendIfItFits[T any](kept, all []T, place int, bytesLeft *int) []T {
	if place >= len(all) || len(kept) < place {
		return kept
	}
	encoded, _ := jsonx.Marshal(all[place]) // the report's own encoding finds any error
	if len(encoded) >= *bytesLeft {
		return kept
	}
	*bytesLeft -= len(encoded) + len(",")
	return append(kept, all[place])
}
