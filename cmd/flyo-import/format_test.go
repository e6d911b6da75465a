//go:build unix

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/store"
	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// The stores in testdata/format-1 must never be written anew: users have ones like them.
// Each has imported and pushed rows, an archived file, a pending task and a message in its outbox.
func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		if store.IsPostgres(location) {
			SQL(t, location, readFile(t, "testdata/format-1/postgres.sql"))
		} else {
			require.NoError(t, os.WriteFile(location, []byte(readFile(t, "testdata/format-1/sqlite.db")), 0o600))
		}
		api, hub := NewServer(t), newFakeHub(t)
		api.Handle("/hook", OK(""))
		p := newProject(t, location, "mapping: {source_id: id, title: title, photo: {type: image}}\n"+
			"tasks: [{name: notify, webhook: {url: "+api.URL+"/hook}}]\n"+hub.config(""))

		want := map[string]string{"a": "Käse &amp; Wein", "b\x00": "New", "c": "From Flowlyze", "pushed": "From the hub"}
		assert.Equal(t, want, p.titles())
		assert.Len(t, decode[[]store.Run](t, p.exits(0, "runs", "--format=json")), 4)
		assert.Contains(t, p.exits(0, "runs", "4"), `"Old" → "New"`)
		assert.Regexp(t, `/a.png","archive_id":"\w{32}.png"`, p.exits(0, "export", "--archive"))

		same := api.Pages(`[{"id":"a","title":"Käse & Wein","photo":null},{"id":"b\u0000","title":"New"}]`)
		report := decode[importer.Report](t, p.exits(0, "import", same, "--prune", "--format=json"))
		assert.Equal(t, importer.DiffCounts{Unchanged: 2, Applied: true}, *report.Diff)

		p.serve()
		hub.until("the outbox is sent", func() bool { return len(hub.sent) == 1 })
		Eventually(t, "the task has run", func() bool { return len(api.Hits("/hook")) == 1 })
		assert.Contains(t, api.Hits("/hook")[0].Body, `"title":{"old":"Old","new":"New"}`)
		hub.deliver(fromHub("m2", "erp:77", `{"title":"Found by its pair"}`))
		want["pushed"] = "Found by its pair"
		p.comesTo(want)
	})
}
