package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/importer"
	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// snapshot returns every file of a folder.
func snapshot(t *testing.T, folder string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func TestReadingCreatesAndChangesNothing(t *testing.T) {
	folder := t.TempDir()
	location := filepath.Join(folder, "odd ?#% name.db")
	assert.Empty(t, look(t, location, "events").rows)
	assert.Empty(t, snapshot(t, folder))

	load(t, location, "events", Many(0, bulkRows, "x"))
	before := snapshot(t, folder)
	assert.Len(t, before, 1, "the store is one file")
	assert.Equal(t, "\x02\x02", before[filepath.Base(location)][18:20], "it is back on the write-ahead log")
	assert.Len(t, look(t, location, "events").rows, bulkRows)
	assert.True(t, assert.ObjectsAreEqual(before, snapshot(t, folder)))
}

func TestAFileThatIsNotOursIsRefusedUntouched(t *testing.T) {
	for name, write := range map[string]func(path string) error{
		"one byte": func(path string) error { return os.WriteFile(path, []byte("x"), 0o600) },
		"text":     func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("notes\n", 500)), 0o600) },
		"another program's database": func(path string) error {
			db, err := sql.Open("sqlite", path)
			require.NoError(t, err)
			_, err = db.Exec(`CREATE TABLE customers (name TEXT)`)
			require.NoError(t, err)
			return db.Close()
		},
	} {
		folder := t.TempDir()
		location := filepath.Join(folder, "flyo.db")
		require.NoError(t, write(location))
		before := snapshot(t, folder)
		_, err := Open(t.Context(), location)
		assert.ErrorContains(t, err, "not a flyo-import store", name)
		_, err = OpenReadOnly(t.Context(), location)
		assert.ErrorContains(t, err, "not a flyo-import store", name)
		assert.True(t, assert.ObjectsAreEqual(before, snapshot(t, folder)), name)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	EachStore(t, func(t *testing.T, location string) {
		s := opened(t, location)
		_, err := s.db.ExecContext(t.Context(), `INSERT INTO flyo_migrations (version_id, is_applied) VALUES ($1, true)`, Format+1)
		require.NoError(t, err)
		require.NoError(t, s.Close())
		before, _ := os.ReadFile(location)

		_, err = Open(t.Context(), location)
		assert.ErrorContains(t, err, "newer flyo-import")
		_, err = OpenReadOnly(t.Context(), location)
		assert.ErrorContains(t, err, "newer flyo-import")
		after, _ := os.ReadFile(location)
		assert.Equal(t, before, after)
	})
}

func TestAReadOnlyRoleCanDiffAndExport(t *testing.T) {
	location := Postgres(t)
	SQL(t, location, `CREATE ROLE reader LOGIN; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader`)
	reader := strings.Replace(location, "flyo@", "reader:hunter2@", 1)
	assert.Empty(t, look(t, reader, "events").rows)
	load(t, location, "events", Rows("a b"))

	assert.Len(t, look(t, reader, "events").rows, 2)
	s, err := OpenReadOnly(t.Context(), reader)
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.View(t.Context(), "events", func(f *Feed) error {
		report, err := importer.Diff(t.Context(), sample(Rows("a=New b")), f, testOptions())
		require.NoError(t, err)
		assert.Equal(t, 1, report.Diff.Update)
		return nil
	}))
	_, err = importInto(t.Context(), opened(t, reader), "events", sample(Rows("c")))
	require.ErrorContains(t, err, "permission denied")
	assert.NotContains(t, err.Error(), "hunter2")
}
