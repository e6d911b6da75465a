//go:build linux

package main

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/store"
	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// Each of 200 feeds has 500 rows and 1,000 runs, and every tenth is failing.
func BenchmarkStatus(b *testing.B) {
	eachStore(b, func(b *testing.B, location string) {
		f := newFleet(b)
		f.store = cmp.Or(location, f.path("flyo.db"))
		for n := range 200 {
			rows := Many(0, 500, "x")
			if n%10 == 0 {
				rows = "cut off"
			}
			f.add(fmt.Sprint("feed-", n), rows, "stale_after: 1h")
		}
		f.all(1, "import", "--store", f.store)
		f.sql(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			INSERT INTO flyo_runs (feed_id, origin, started_at, finished_at, status, summary, report)
			SELECT feed_id, origin, started_at, finished_at, status, summary, report FROM n CROSS JOIN flyo_runs ORDER BY i`, store.KeptRuns))
		s := f.serve("-c", ".", "--store", f.store)
		for name, path := range map[string]string{"status": "/status", "page": "/", "metrics": "/metrics"} {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					require.Contains(b, call(s.url+path, "").body, "feed-199")
				}
			})
		}
	})
}
