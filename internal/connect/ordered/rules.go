package ordered

import "github.com/flyo-import/flyo-import/internal/check"

var (
	fileUnreachable = check.Rule("file-unreachable")
	requestFailed   = check.Rule("request-failed")
	reportFailed    = check.Rule("report-failed")
)
