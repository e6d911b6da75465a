package mapping

import "github.com/flyo-import/flyo-import/internal/check"

var (
	sourceIDMissing  = check.Rule("source-id-missing")
	requiredEmpty    = check.Rule("required-empty")
	valueType        = check.Rule("value-type")
	fieldAbsent      = check.Rule("field-absent")
	columnLate       = check.Rule("column-late")
	datetimeNoZone   = check.Rule("datetime-no-zone")
	datetimeNotISO   = check.Rule("datetime-not-iso")
	dateInvalid      = check.Rule("date-invalid")
	timestampSuspect = check.Rule("timestamp-suspect")
)
