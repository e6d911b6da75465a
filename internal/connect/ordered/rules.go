package ordered

import (
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	fileUnreachable = check.Rule("file-unreachable")
	requestFailed   = check.Rule("request-failed")
	reportFailed    = check.Rule("report-failed")
)

var (
	answerIsNoJSON   = validate.Text{EN: "the answer is not JSON", DE: "die Antwort ist kein JSON"}
	answerLacksValue = validate.Text{
		EN: `the answer has no value at "{1}"; its keys are: {2}`,
		DE: `die Antwort hat keinen Wert unter "{1}"; ihre Schlüssel sind: {2}`,
	}
	reportHasState     = validate.Text{EN: "report {1} is {2}", DE: "Bericht {1} ist {2}"}
	reportTakesTooLong = validate.Text{
		EN: "timeout: report {1} is still {2} after {3}",
		DE: "Timeout: Bericht {1} ist nach {3} immer noch {2}",
	}
)
