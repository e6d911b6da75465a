package ordered

import "github.com/flyo-import/flyo-import/internal/check"

var (
	requestFailed = check.Rule("request-failed")
	reportFailed  = check.Rule("report-failed")
)
