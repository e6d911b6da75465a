package normalize_test

import (
	"fmt"

	"github.com/flyo-import/flyo-import/normalize"
)

func ExampleNormalizer() {
	dates := normalize.Normalizer{Type: normalize.Date}
	stored, problems := dates.Append(nil, []byte(`"12. April 2026"`))
	fmt.Println(string(stored), problems[0].Rule.Code)
	// Output: "2026-04-12" date-not-iso
}
