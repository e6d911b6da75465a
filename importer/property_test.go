package importer_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/importer"
	. "github.com/flyo-import/flyo-import/internal/testenv"
	"github.com/flyo-import/flyo-import/normalize"
)

// A modelRow is a row whose fate is plain to see: a title is stored as it is, and without one the row is invalid.
type modelRow struct{ id, title string }

func randomFeed(random *rand.Rand) (rows []modelRow) {
	for _, id := range random.Perm(12)[:1+random.IntN(12)] {
		rows = append(rows, modelRow{fmt.Sprint("r", id), []string{"x", "x", "x", "y", "z", ""}[random.IntN(6)]})
	}
	return rows
}

func randomPages(random *rand.Rand, rows []modelRow) (pages []string) {
	for len(rows) > 0 {
		var objects []string
		size := 1 + random.IntN(len(rows))
		for _, row := range rows[:size] {
			objects = append(objects, strings.Replace(fmt.Sprintf(`{"id":%q,"title":%q}`, row.id, row.title), `""`, "[]", 1))
		}
		pages, rows = append(pages, "["+strings.Join(objects, ",")+"]"), rows[size:]
	}
	return pages
}

// applyModel is the design's diff, as simply as it can be said.
func applyModel(model map[string]string, rows []modelRow, prune bool) string {
	counts, missing := map[string]int{}, maps.Clone(model)
	for _, row := range rows {
		delete(missing, row.id)
		switch data := `{"title":"` + row.title + `"}`; {
		case row.title == "":
			counts["!"]++
		case model[row.id] == "":
			counts["+"], model[row.id] = counts["+"]+1, data
		case model[row.id] != data:
			counts["~"], model[row.id] = counts["~"]+1, data
		default:
			counts["="]++
		}
	}
	for id := range missing {
		if prune {
			delete(model, id)
			counts["-"]++
		}
	}
	return fmt.Sprintf("+%d ~%d =%d !%d ?%d -%d", counts["+"], counts["~"], counts["="], counts["!"], len(missing), counts["-"])
}

func TestTheDiffAgreesWithAModelHoweverRowsAreSplitIntoPages(t *testing.T) {
	api := NewServer(t)
	for seed := range uint64(25) {
		random, store, model := rand.New(rand.NewPCG(seed, 0)), &importer.MemoryStore{}, map[string]string{}
		for step := range 6 {
			rows, o := randomFeed(random), options()
			o.Prune, o.PruneLimit = random.IntN(2) == 0, 100
			where := fmt.Sprintf("seed %d, step %d", seed, step)
			split := func() importer.Source { return importer.Endpoint{URL: api.Pages(randomPages(random, rows)...)} }

			dry, err := importer.Diff(t.Context(), split(), store, o)
			require.NoError(t, err)
			first := load(t, split(), store, o)
			require.Equal(t, applyModel(model, rows, o.Prune), tally(first), where)
			require.Equal(t, model, stored(store), where)
			require.Equal(t, tally(first), tally(dry), where)
			require.Equal(t, first.Changes, dry.Changes, where)

			second := load(t, split(), store, o)
			require.Equal(t, second.Rows.Valid, second.Diff.Unchanged, where)
		}
	}
}

func TestAReportDoesNotDependOnScheduling(t *testing.T) {
	api := NewServer(t)
	api.Handle("*", func(w http.ResponseWriter, r *http.Request) {
		for range rand.IntN(50) {
			runtime.Gosched()
		}
		Reply([]int{200, 404, 200}[len(r.URL.Path)%3], PNG)(w, r)
	})
	var urls []string
	for i := range 200 {
		urls = append(urls, fmt.Sprintf("%s/%s%d", api.URL, strings.Repeat("x", i%5), i%70))
	}
	source, o := importer.Endpoint{URL: api.Pages(withFiles(urls...))}, options(typed("file", normalize.Image))
	o.Examples = 7
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := asJSON(t, load(t, source, &importer.MemoryStore{}, o))
	require.Contains(t, want, "file-unreachable")
	for _, processors := range []int{2, 4, 16} {
		runtime.GOMAXPROCS(processors)
		require.Equal(t, want, asJSON(t, load(t, source, &importer.MemoryStore{}, o)))
	}
}
