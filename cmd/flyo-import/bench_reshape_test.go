package main

import (
	"net/http"
	"testing"
	"time"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// The CPU time includes the child's, since the import waits for it.
func BenchmarkTransform(b *testing.B) {
	url := benchFeed(b, 100, false, 0)
	job := func(config string) func() []string {
		return func() []string { return newProject(b, "", benchMapping+config).measured("import", url, "--files=skip") }
	}
	measure(b, "without", job(""))
	measure(b, "with", job(`transform: 'select(.public) | .title |= ascii_upcase'`))
}

// Eight requests at a time cannot take less than 5 seconds. Small pages show whether the lookups pause between them.
func BenchmarkLookups(b *testing.B) {
	api := NewServer(b)
	api.Handle("*", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(40 * time.Millisecond)
		OK(`{"name":"Hall"}`)(w, r)
	})
	var pages []string
	for page := range 100 {
		pages = append(pages, Many(10*page, 10*page+10, "x"))
	}
	config := "mapping: {source_id: id, venue: place.name}\nlookups: {place: {url: '" + api.URL + "/places/{{id}}'}}"
	url := api.Pages(pages...)
	measure(b, "import", func() []string { return newProject(b, "", config).measured("import", url) })
}
