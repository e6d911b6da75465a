package mapping_test

import (
	"fmt"
	"log"

	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

func ExampleMapper() {
	mapper, err := mapping.New(mapping.Mapping{Fields: []mapping.Field{
		{Name: mapping.SourceID, From: []string{"id"}},
		{Name: "venue", From: []string{"venue.name"}},
		{Name: "day", Type: normalize.Date},
	}})
	if err != nil {
		log.Fatal(err)
	}
	if page, ok := mapper.Scan([]byte(`[{"id": 7, "venue": {"name": "<b>Seebad</b>"}, "day": 1808316000}]`)); ok {
		for _, record := range mapper.Records(page) {
			fmt.Printf("%s %s\n", record.ID, record.Data)
		}
	}
	// Output: 7 {"day":"2027-04-21","venue":"Seebad"}
}
