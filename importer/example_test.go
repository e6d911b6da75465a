package importer_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/mapping"
)

func ExampleLint() {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `[{"id": "a", "day": "2027-02-28"}, {"id": "b", "day": "2027-02-29"}, {"id": "c", "day": "2027-03-01"}]`)
	}))
	defer provider.Close()

	report, err := importer.Lint(context.Background(), importer.Endpoint{URL: provider.URL}, importer.DefaultOptions())
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(report.Rows.Valid, "of", report.Rows.Read, "rows")
	for _, f := range report.Findings {
		fmt.Println(f.Code, f.Path, f.Examples[0].Detail)
	}
	// Output:
	// 2 of 3 rows
	// date-invalid day February 2027 has 28 days
}

func ExampleDiff() {
	saved := func(page string) importer.Source {
		return importer.Sample{Name: "events.json", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(page)), nil }}
	}
	ctx, store, options := context.Background(), &importer.MemoryStore{}, importer.DefaultOptions()
	options.Mapping.Fields = []mapping.Field{{Name: mapping.SourceID, From: []string{"id"}}, {Name: "title"}}

	if _, err := importer.Import(ctx, saved(`[{"id": 7, "title": "Jazz"}]`), store, options); err != nil {
		log.Fatal(err)
	}
	report, err := importer.Diff(ctx, saved(`[{"id": 7, "title": "Jazz Night"}]`), store, options)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range report.Changes {
		fmt.Printf("%s %s: %s to %s\n", change.Action, change.SourceID, change.Fields["title"].Old, change.Fields["title"].New)
	}
	// Output: update 7: "Jazz" to "Jazz Night"
}
