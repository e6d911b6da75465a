package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

func TestPruningReadsEachRowOnlyAFewTimesWhilePostgresHasNoStatistics(t *testing.T) {
	t.Parallel()
	const rows = 5000
	location := Postgres(t)
	load(t, location, "other", Rows("a"))
	SQL(t, location, `ALTER TABLE flyo_rows SET (autovacuum_enabled = false)`)
	load(t, location, "events", Many(0, rows, "x"))
	load(t, location, "events", Rows("a"))
	idle(t, location) // a session hands in its counts when it ends

	s := opened(t, location)
	var reads int
	require.NoError(t, s.db.QueryRowContext(t.Context(), `SELECT seq_tup_read + idx_tup_fetch
		FROM pg_stat_user_tables WHERE relname = 'flyo_rows'`).Scan(&reads))
	assert.GreaterOrEqual(t, reads, rows)
	assert.Less(t, reads, 10*rows)
	assert.Equal(t, []string{"3 delete null", `2 insert "x"`}, history(t, s, "r4999"))
}
