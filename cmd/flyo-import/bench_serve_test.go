//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

func eachStore(b *testing.B, bench func(b *testing.B, location string)) {
	b.Run("sqlite", func(b *testing.B) { bench(b, "") })
	b.Run("postgres", func(b *testing.B) { bench(b, Postgres(b)) })
}

func BenchmarkWebhooks(b *testing.B) {
	eachStore(b, func(b *testing.B, location string) {
		p, api := withSource(b, location, manyWebhooks(50))
		run := 0
		for b.Loop() {
			b.StopTimer()
			for range 100 {
				run++
				p.exits(0, "import", api.Pages(Rows(fmt.Sprint("a=", run))))
			}
			b.StartTimer()
			require.NoError(b, p.command("jobs", "run", "--quiet").Run())
		}
		require.Len(b, api.Hits("/hook"), 50*run)
		b.ReportMetric(float64(50*run)/b.Elapsed().Seconds(), "jobs/s")
	})
}

func BenchmarkServeFeed(b *testing.B) {
	eachStore(b, func(b *testing.B, location string) {
		p := newProject(b, location, benchMapping)
		require.NoError(b, p.command("import", benchFeed(b, 100, false, 0), "--files=skip").Run())
		s := p.serve()
		for b.Loop() {
			require.NoError(b, exec.Command("floor", s.url+"/feeds/events").Run())
		}
		status := readFile(b, fmt.Sprintf("/proc/%d/status", s.Process.Pid))
		peak, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status)[1], 64)
		require.NoError(b, err)
		b.ReportMetric(peak/1024, "peak-MiB")
	})
}
