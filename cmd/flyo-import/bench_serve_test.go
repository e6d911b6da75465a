//go:build linux

package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/jsonx"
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
		reportPeak(b, readFile(b, fmt.Sprintf("/proc/%d/status", s.Process.Pid)))
	})
}

// benchBatch changes 1,000 rows, and differs from every other batch.
func benchBatch(seed uint64) string {
	random, rows := rand.New(rand.NewPCG(seed, 2)), make([]string, 1000)
	for i := range rows {
		rows[i] = benchRow(random, random.IntN(*benchRows), false)
	}
	return execute(fmt.Sprint("r", seed), rows...)
}

func BenchmarkFlowlyze(b *testing.B) {
	eachStore(b, func(b *testing.B, location string) {
		p, url := newProject(b, location, benchMapping+"flowlyze: {api_key: the-api-key}"), benchFeed(b, 100, false, 0)
		s := p.serve("--files=skip")
		var seed, slowest atomic.Int64
		send := func() time.Duration {
			body := benchBatch(uint64(seed.Add(1)))
			start := time.Now()
			a := call(s.url+"/system-integrator/events", body, apiKey)
			took := time.Since(start)
			slowest.Store(max(slowest.Load(), took.Milliseconds()))
			assert.Equal(b, 1000, strings.Count(a.body, `"success"`))
			return took
		}
		alone := func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				took = append(took, send())
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)/2].Milliseconds()), "median-ms")
			b.ReportMetric(float64(slowest.Swap(0)), "slowest-ms")
		}
		b.Run("one-sender-new-feed", alone)
		b.Run("8-beside-an-import", func(b *testing.B) {
			for b.Loop() {
				importing, done := p.start("import", url, "--files=skip"), atomic.Bool{}
				var senders sync.WaitGroup
				for range 8 {
					senders.Go(func() {
						for !done.Load() {
							send()
						}
					})
				}
				assert.Zero(b, importing.wait())
				done.Store(true)
				senders.Wait()
			}
			b.ReportMetric(float64(slowest.Swap(0)), "slowest-ms")
		})
		b.Run("one-sender-full-feed", alone)
	})
}

func BenchmarkCSV(b *testing.B) {
	path, random := b.TempDir()+"/events.csv", rand.New(rand.NewPCG(1, 1))
	file, err := os.Create(path)
	require.NoError(b, err)
	table := csv.NewWriter(file)
	columns := []string{"id", "title", "text", "day", "starts_at", "venue.name", "image"}
	require.NoError(b, table.Write(columns))
	for n := range *benchRows {
		row, cells := []byte(benchRow(random, n, false)), make([]string, len(columns))
		for i, column := range columns {
			cells[i] = jsonx.String(jsonx.At(row, column))
		}
		require.NoError(b, table.Write(cells))
	}
	table.Flush()
	require.NoError(b, cmp.Or(table.Error(), file.Close()))
	var p *project
	config := "source: {format: csv}\n" + strings.Replace(benchMapping, "venue.name", `'venue\.name'`, 1)
	measure(b, "first-import", func() []string { p = newProject(b, "", config); return p.measured("import", path, "--files=skip") })
	measure(b, "unchanged-import", func() []string { return p.measured("import", path, "--files=skip") })
}
