package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// history returns the run, the action and the new title of each entry.
func history(t *testing.T, s *Store, id string) (lines []string) {
	t.Helper()
	require.NoError(t, s.View(t.Context(), "events", func(f *Feed) error {
		entries, err := f.History(t.Context(), id)
		for _, e := range entries {
			assert.NotEmpty(t, e.At)
			lines = append(lines, fmt.Sprintf("%d %s %s", e.Run, e.Action, e.Fields["title"].New))
		}
		return err
	}))
	return lines
}

func historySize(t *testing.T, s *Store) (rows int) {
	t.Helper()
	require.NoError(t, s.db.QueryRow(`SELECT (SELECT count(*) FROM flyo_history) + (SELECT count(*) FROM flyo_history_runs)
		+ (SELECT count(*) FROM flyo_states) + (SELECT count(*) FROM flyo_mappings)`).Scan(&rows))
	return rows
}

func TestUnchangedImportsAddNothingToTheHistoryAndItOutlivesTheirRuns(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		const withInvalidRow = `[{"id":"a","title":"Two"},{"id":"b"},{"id":"b"}]`
		load(t, location, "events", Rows("a=One"))
		load(t, location, "events", withInvalidRow)
		s := opened(t, location)
		size := historySize(t, s)
		_, err := s.db.ExecContext(t.Context(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO flyo_runs (feed_id, origin, started_at, status) SELECT 1, 'import', '', 'running' FROM n`, KeptRuns)
		require.NoError(t, err)
		for range 10 {
			_, err := importInto(t.Context(), s, "events", sample(withInvalidRow))
			require.NoError(t, err)
		}
		var oldestRun int
		require.NoError(t, s.db.QueryRowContext(t.Context(), `SELECT min(id) FROM flyo_runs`).Scan(&oldestRun))
		require.Greater(t, oldestRun, 2, "the runs that made the history are forgotten")
		assert.Equal(t, size, historySize(t, s))
		assert.Equal(t, []string{`2 update "Two"`, `1 insert "One"`}, history(t, s, "a"))
	})
}

func TestOldEntriesExpireButEachRowKeepsItsLatest(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		load(t, location, "events", Rows("a=One b=One c=One"))
		load(t, location, "events", Rows("a=Two b=Two c=One"))
		load(t, location, "events", Rows("a=Three b=Three c=One"))
		s := opened(t, location)
		age := func(days int) {
			_, err := s.db.Exec(`UPDATE flyo_history_runs SET at = $1 WHERE run_id <= 3`, Stamp(time.Now().AddDate(0, 0, -days)))
			require.NoError(t, err)
		}
		age(89)
		load(t, location, "events", Rows("a=Four b=Three c=One"))
		assert.Len(t, history(t, s, "a"), 4)

		age(92)
		size := historySize(t, s)
		load(t, location, "events", Rows("a=Four b=Three c=One"))
		assert.Equal(t, []string{`4 update "Four"`}, history(t, s, "a"))
		assert.Equal(t, []string{`3 update "Three"`}, history(t, s, "b"))
		assert.Equal(t, []string{`1 insert "One"`}, history(t, s, "c"))
		assert.Less(t, historySize(t, s), size)
	})
}

func TestTheHistoryHoldsAnyID(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		load(t, location, "events", `[{"id":"a\u0000","title":"\u0000"}]`)
		load(t, location, "events", `[{"id":"a\u0000","title":9007199254740993}]`)
		load(t, location, "events", Rows("a"))
		want := []string{`3 delete null`, `2 update 9007199254740993`, `1 insert "\u0000"`}
		assert.Equal(t, want, history(t, opened(t, location), "a\x00"))
	})
}

func TestAnImportThatFailsLeavesNoEntry(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		load(t, location, "events", Rows("a=One"))
		s := opened(t, location)
		_, err := s.db.Exec(`ALTER TABLE flyo_feeds DROP COLUMN last_success`) // the transaction's last steps fail
		require.NoError(t, err)
		_, err = importInto(t.Context(), s, "events", sample(Rows("a=Two")))
		require.ErrorContains(t, err, "last_success")
		assert.Equal(t, []string{`1 insert "One"`}, history(t, s, "a"))
	})
}
