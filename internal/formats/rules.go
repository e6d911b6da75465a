package formats

import "github.com/flyo-import/flyo-import/internal/check"

var (
	limitExceeded = check.Rule("limit-exceeded")
	notArray      = check.Rule("not-array")
	invalidCSV    = check.Rule("invalid-csv")
	invalidXML    = check.Rule("invalid-xml")
)
