package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

// items returns an element for each word.
func items(ids string) (text string) {
	for id := range strings.FieldsSeq(ids) {
		text += fmt.Sprintf("<item><id>%s</id><title>Title %[1]s</title></item>", id)
	}
	return text
}

func asXML(body string) http.HandlerFunc { return OK(body, "Content-Type: application/xml") }

func rss(inside string) http.HandlerFunc {
	return asXML(`<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>News</title>` + inside + "</channel></rss>")
}

func TestXMLIsNeverPrunedOnPartOfItsPages(t *testing.T) {
	t.Parallel()
	api := NewServer(t)
	api.Handle("/p1", rss(`<atom:link rel="next" href="/p2"/>`+items("a b c d")))
	api.Handle("/p2", rss(`<atom:link href="/home"/>`+items("e")))
	p := newProject(t, "", idAndTitle+`source: {format: xml, next: "channel.atom:link"}`)
	p.exits(0, "import", api.URL+"/p1")

	for want, second := range map[string]http.HandlerFunc{
		`the body says "Busy`:    rss("<error>Busy</error>"),
		`the body says "No key"`: asXML("<error>No key</error>"),
		"we read 5 of 9 rows":    rss("<os:totalResults>9</os:totalResults>" + items("f")),
		"an HTML page":           asXML("<html/>"),
		"neither RSS nor Atom":   asXML("<closed/>"),
		"is cut off":             asXML("<rss><channel>" + items("f")),
	} {
		api.Handle("/p2", second)
		assert.Contains(t, p.exits(1, "import", api.URL+"/p1", "--prune"), want)
		assert.Contains(t, p.titles(), "e", want)
	}
	p.configure(idAndTitle + "source: {format: xml}")
	assert.Contains(t, p.exits(1, "import", api.URL+"/p1", "--prune"), `set source.next to "channel.atom:link"`)
	assert.Contains(t, p.titles(), "e")
}

func TestInitFindsTheWayThroughXML(t *testing.T) {
	t.Parallel()
	for want, pages := range map[string][2]string{
		`next: "channel.atom:link"`: {
			`<rss><channel><atom:link rel="next" href="?p=2"/>` + items("a b") + "</channel></rss>",
			"<rss><channel>" + items("c") + "</channel></rss>",
		},
		`total: "@total"`: {`<r total="3">` + items("a b") + "</r>", `<r total="3">` + items("c") + "</r>"},
		"paging: {cursor: resumptionToken, from: list.resumptionToken}": {
			"<r><list>" + items("a b") + `<resumptionToken cursor="0" completeListSize="3">t2</resumptionToken></list></r>`,
			"<r><list>" + items("c") + `<resumptionToken cursor="2" completeListSize="3"/></list></r>`,
		},
	} {
		api := NewServer(t)
		api.Handle("/feed", func(w http.ResponseWriter, r *http.Request) {
			page := pages[0]
			if strings.HasSuffix(r.URL.RawQuery, "2") {
				page = pages[1]
			}
			asXML(page)(w, r)
		})
		p := newProject(t, "", "")
		require.NoError(t, os.RemoveAll(p.path("flyo.yaml")))
		p.exits(0, "init", api.URL+"/feed")
		config := readFile(t, p.path("flyo.yaml"))
		assert.Contains(t, config, "format: xml")
		assert.Contains(t, config, want)
		p.exits(0, "import", "--prune")
		assert.Len(t, p.titles(), 3, want)
	}
}

func TestLintLooksInsideXML(t *testing.T) {
	t.Parallel()
	api := NewServer(t)
	api.Handle("/feed", rss(items("a b")))
	p := newProject(t, "", "")
	assert.Contains(t, p.exits(1, "lint", api.URL+"/feed"), "set source.format to xml")
	assert.Contains(t, p.exits(1, "lint", api.URL+"/feed", "--format=json"), `"once_fixed"`)
}

func TestXMLShowsItsEndWithoutALength(t *testing.T) {
	t.Parallel()
	api := NewServer(t)
	api.Handle("/feed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Transfer-Encoding", "identity") // the closing connection ends the body
		asXML("<rss><channel>"+items("a b")+"</channel></rss>")(w, nil)
	})
	p := newProject(t, "", idAndTitle+"source: {format: xml}")
	p.exits(0, "import", api.URL+"/feed")
	assert.Len(t, p.titles(), 2)
}
