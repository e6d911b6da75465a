package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jobs"
	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// withSource starts a provider with the rows a and b. API in the rest of the config stands for its URL.
func withSource(t testing.TB, location, config string) (*project, *Server) {
	api := NewServer(t)
	api.Handle("*", OK("{}"))
	return newProject(t, location, "source: {url: '"+api.Pages(Rows("a b"))+"'}\n"+idAndTitle+strings.ReplaceAll(config, "API", api.URL)), api
}

func (p *project) jobs() []jobs.Job {
	p.t.Helper()
	return decode[[]jobs.Job](p.t, p.exits(0, "jobs", "list", "--format=json"))
}

// history gives each job's name, its state and the outcome of each attempt.
func (p *project) history() (lines []string) {
	p.t.Helper()
	for _, job := range p.jobs() {
		line := job.Task + " " + job.State
		for _, attempt := range job.Attempts {
			line += fmt.Sprintf(" | %d %s", attempt.Number, outcome(attempt))
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

type delivery struct {
	Feed, Error string
	Run         int
	Changes     []importer.Change
}

func keys(requests []Request) (keys []string) {
	for _, r := range requests {
		keys = append(keys, r.Header.Get("Idempotency-Key"))
	}
	return keys
}

func TestAWebhookGetsEveryChangeOnceItIsStored(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		p, api := withSource(t, location, "tasks: [{name: notify, webhook: {url: API/hook, headers: {X-Key: k}}, retry_delay: 1ms, message: Sent}]")
		assert.Contains(t, p.exits(0, "import"), "Queued 1 job. Unless serve is running: flyo-import jobs run")
		assert.NotContains(t, p.exits(0, "import"), "Queued", "nothing changed")
		api.Pages(Rows("a=New"), Many(0, 2000, "x"))
		p.exits(0, "diff")
		assert.Equal(t, []string{"notify pending"}, p.history())
		assert.Empty(t, api.Hits("/hook"))
		p.exits(0, "jobs", "run")

		p.exits(0, "import", "--prune", "--prune-limit=50")
		api.Handle("/hook", InTurn(OK(""), Reply(503, ""), Reply(302, "", "Location: /p1"), OK("")))
		p.exits(0, "jobs", "run")
		assert.Equal(t, []string{
			"notify succeeded | 1 Sent", "notify succeeded | 1 status 503 Service Unavailable | 2 status 302 Found | 3 Sent",
		}, p.history())

		hits := api.Hits("/hook")
		require.Len(t, hits, 6, "an attempt goes on at the part that failed")
		k := keys(hits)
		assert.Equal(t, []string{k[2], k[2]}, k[3:5])
		assert.Len(t, map[string]bool{k[0]: true, k[1]: true, k[2]: true, k[5]: true}, 4)
		assert.Equal(t, "k", hits[0].Header.Get("X-Key"))
		assert.Contains(t, hits[1].Body, `{"feed":"events","run":3,"changes":[`+
			`{"action":"update","source_id":"a","fields":{"title":{"old":"Title a","new":"New"}}},`+
			`{"action":"delete","source_id":"b","fields":{"title":{"old":"Title b","new":null}}},`)
		for i, want := range map[int]int{0: 2, 1: 1000, 4: 1000, 5: 2} {
			assert.Len(t, decode[delivery](t, hits[i].Body).Changes, want)
		}
	})
}

func TestSuccessAndErrorPathsRetryAndSkip(t *testing.T) {
	t.Parallel()
	EachStore(t, func(t *testing.T, location string) {
		p, api := withSource(t, location, `tasks:
  - {name: first, webhook: {url: API/first}, attempts: 2, retry_delay: 1ms, then: second, on_error: alert}
  - {name: second, webhook: {url: API/second}}
  - {name: alert, webhook: {url: API/alert}}`)
		api.Handle("/first", InTurn(Reply(500, ""), Reply(500, ""), Reply(500, ""), OK("")))
		p.exits(0, "import")
		assert.Contains(t, p.exits(1, "jobs", "run"), "jobs retry ID")
		const failure = " status 500 Internal Server Error"
		assert.Equal(t, []string{"first failed | 1" + failure + " | 2" + failure, "alert succeeded | 1"}, p.history())
		assert.Equal(t, "first:"+failure, decode[delivery](t, api.Hits("/alert")[0].Body).Error)
		p.exits(0, "jobs", "run")

		id := fmt.Sprint(p.jobs()[0].ID)
		p.exits(0, "jobs", "skip", id)
		assert.Contains(t, p.exits(0, "jobs", "show", id), "first: skipped")
		assert.Contains(t, p.run("jobs", "skip", id).stderr, "its state is skipped")
		p.exits(2, "jobs", "show", "999")

		p.exits(0, "jobs", "retry", id)
		p.exits(0, "jobs", "run")
		assert.Equal(t, []string{
			"first succeeded | 1" + failure + " | 2" + failure + " | 3" + failure + " | 4", "alert succeeded | 1", "second succeeded | 1",
		}, p.history())
		assert.Len(t, decode[delivery](t, api.Hits("/second")[0].Body).Changes, 2)
	})
}

func TestAnImmediateTaskRunsOnceBeforeAnythingIsStored(t *testing.T) {
	t.Parallel()
	p, api := withSource(t, "", `tasks:
  - {name: approve, webhook: {url: API/approve}, mode: immediate, then: later}
  - {name: later, webhook: {url: API/later}}`)
	api.Handle("/approve", Reply(503, ""))
	r := p.run("import")
	assert.Equal(t, exitFailure, r.code)
	assert.Contains(t, r.stderr, "the immediate task approve failed, so nothing was stored: status 503")
	assert.Len(t, api.Hits("/approve"), 1)
	assert.Empty(t, p.titles())
	assert.Empty(t, p.jobs())

	api.Handle("/approve", func(http.ResponseWriter, *http.Request) { assert.Empty(t, p.titles()) })
	p.exits(0, "import")
	assert.Equal(t, []string{"later pending"}, p.history())
}

func TestJobsKeepNoCredentialAndTakeTheirURLFromTheConfigOfTheDay(t *testing.T) {
	t.Parallel()
	p, api := withSource(t, "", `tasks:
  - {name: hook, webhook: {url: "API/T000/s3cret-path", headers: {Authorization: Bearer s3cret-header}}, attempts: 1}
  - {name: js, script: leak.js, attempts: 1}
services: {crm: {url: "API?key=s3cret-query"}}`)
	p.write("leak.js", `function servicetask() { log.info("s3cret-header"); throw "saw s3cret-query" }`)
	api.Handle("/T000/s3cret-path", HangUp)
	said := fmt.Sprint(p.run("import", "-v"), p.run("jobs", "run", "-v"), p.history())
	assert.Contains(t, said, "saw ***")
	assert.NotContains(t, said+readFile(t, p.store), "s3cret")

	p.configure(idAndTitle + "tasks: [{name: hook, webhook: {url: " + api.URL + "/moved}}]")
	for _, job := range p.jobs() {
		p.exits(0, "jobs", "retry", fmt.Sprint(job.ID))
	}
	p.exits(1, "jobs", "run")
	assert.Len(t, api.Hits("/moved"), 1)
	assert.Contains(t, p.history()[1], "the config no longer has this task")
}

func TestAFeedWithoutTasksHasNoTablesForJobs(t *testing.T) {
	t.Parallel()
	p, _ := withSource(t, "", "")
	assert.Equal(t, "No jobs.\n", p.exits(0, "jobs", "list"))
	assert.NoFileExists(t, p.store)
	p.exits(0, "import")
	assert.Empty(t, p.jobs())
	assert.NotContains(t, readFile(t, p.store), "river_")
}

func TestScriptTasks(t *testing.T) {
	t.Parallel()
	const crm = `ServiceManager.getService("crm")`
	scripts := map[string]string{
		`function servicetask9(attempt, message) { throw JSON.stringify([attempt, message]) }`:                           `1 [1,null] | 2 [2,"[1,null]"]`,
		`const servicetask = () => { throw [getValue("feed"), getValue("run"), getValue("changes")[1].source_id] + "" }`: "events,1,b",
		`function servicetask() { let r = ` + crm + `.request("put", "/a?x=1", {n: 1}); throw r.status + r.body }`:       "418tea",
		`function servicetask() { ` + crm + `.request("POST", "text", "as is") }`:                                        "succeeded | 1",
		`function servicetask() { ` + crm + `.request("GET", "//127.0.0.1:1/") }`:                                        "must stay on the service's origin",
		`function servicetask() { ` + crm + `.request("GET", "http://localhost:1/") }`:                                   "must stay on the service's origin",
		`function servicetask() { ServiceManager.getService("crn") }`:                                                    `did you mean "crm"`,
		`function servicetask() { throw [typeof require, typeof fetch, typeof process] + "" }`:                           "undefined,undefined,undefined",
		`function servicetask() { for (;;) try { for (;;); } catch (e) {} }`:                                             "stopped after 2s",
		`function servicetask() { servicetask() }`:                                                                       "nest too deep",
		`function servicetask() { throw {toString() { for (;;); }} }`:                                                    "stopped after 2s",
		`async function servicetask() { throw new Error("late") }`:                                                       "failed | 1 Error: late",
		"\ufeff// servicetask\r\nfunction other() {}":                                                                    "defines no function",
	}
	config, wants := "services: {crm: {url: 'API/v2?key=k'}}\ntasks:\n", []string{}
	for i := range len(scripts) {
		config += fmt.Sprintf("  - {name: t%d, script: t%[1]d.js, attempts: 2, retry_delay: 1ms, timeout: 2s}\n", i)
	}
	p, api := withSource(t, "", config)
	for script, want := range scripts {
		p.write(fmt.Sprintf("t%d.js", len(wants)), script)
		wants = append(wants, want)
	}
	api.Handle("/v2/a", Reply(418, "tea"))
	p.exits(0, "import")
	p.exits(1, "jobs", "run")
	for i, line := range p.history() {
		assert.Contains(t, line, wants[i])
	}
	put := api.Hits("/v2/a")[0]
	assert.Equal(t, []string{"PUT", "key=k&x=1", `{"n":1}`, "as is"}, []string{put.Method, put.Query, put.Body, api.Hits("/v2/text")[0].Body})

	p.write("t0.js", "function servicetask() {\n  let x = ;\n}")
	requests := len(api.Hits("*"))
	r := p.run("import")
	assert.Equal(t, exitUsage, r.code)
	assert.Contains(t, r.stderr, "t0.js:2: syntax error")
	assert.Len(t, api.Hits("*"), requests)
}
