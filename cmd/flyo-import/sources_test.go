package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

func TestAWrappedSourceIsNeverPrunedOnPartOfItsPages(t *testing.T) {
	t.Parallel()
	api := NewServer(t)
	first := `{"data":` + Rows("a b c d") + `,"paging":{"next":"/p2"}}`
	api.Handle("/p1", OK(first))
	api.Handle("/p2", InTurn(OK(`{"data":`+Rows("e")+`}`), OK(`{"data":null,"errors":["timeout"]}`)))
	p := newProject(t, "", idAndTitle+"source: {rows: data, next: paging.next}")
	p.exits(0, "import", api.URL+"/p1")
	assert.Contains(t, p.exits(1, "import", api.URL+"/p1", "--prune"), `the body says "timeout"`)

	p.configure(idAndTitle + "source: {rows: data}")
	assert.Contains(t, p.exits(1, "import", api.URL+"/p1", "--prune"), `a next URL at "paging.next"`)
	for _, more := range []string{`"has_more":true`, `"next_cursor":"x"`, `"meta":{"next":2}`} {
		api.Handle("/p1", OK(`{"data":`+Rows("a b c d")+`,`+more+`}`))
		assert.Contains(t, p.exits(1, "import", api.URL+"/p1", "--prune"), "says that there are more pages")
	}
	assert.Len(t, p.titles(), 5)
	api.Handle("/p1", OK(first, api.Next("/p3")))
	api.Handle("/p3", OK(`{"data":[]}`))
	p.exits(0, "import", api.URL+"/p1", "--prune")
	assert.Len(t, p.titles(), 4, "a Link header will do")
}
