//go:build linux

package main

import (
	"strings"
	"testing"
)

// The updates come from a mapping that takes the title from another key, so one field of every row changes.
func BenchmarkHistory(b *testing.B) {
	url := benchFeed(b, 100, false, 0)
	retitled := strings.Replace(benchMapping, "title: title", "title: venue.name", 1)
	for _, history := range []string{"off", "90d"} {
		var p *project
		setting := "history: " + history
		job := func() []string { return p.measured("import", url, "--files=skip") }
		measure(b, history+"/first-import", func() []string { p = newProject(b, "", benchMapping+setting); return job() })
		measure(b, history+"/unchanged-import", job)
		measure(b, history+"/all-updated", func() []string {
			p = newProject(b, "", benchMapping+setting)
			p.exits(0, "import", url, "--files=skip")
			p.configure(retitled + setting)
			return job()
		})
	}
}
