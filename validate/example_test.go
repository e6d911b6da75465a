package validate_test

import (
	"fmt"
	"log"

	"github.com/flyo-import/flyo-import/validate"
)

func ExampleLookup() {
	rule, err := validate.Lookup("date-not-iso")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rule.Severity)
	fmt.Println(rule.Fix.In(validate.English))
	fmt.Println(rule.Fix.In(validate.German))
	// Output:
	// warning
	// send YYYY-MM-DD
	// YYYY-MM-DD senden
}
