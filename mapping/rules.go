package mapping

import "github.com/flyo-import/flyo-import/internal/check"

var (
	sourceIDMissing = check.Rule("source-id-missing")
	requiredEmpty   = check.Rule("required-empty")
	valueType       = check.Rule("value-type")
	fieldAbsent     = check.Rule("field-absent")
	columnLate      = check.Rule("column-late")
	datetimeNoZone  = check.Rule("datetime-no-zone")
	sourceIDNumber  = check.Rule("source-id-number")
	dateInvalid     = check.Rule("date-invalid")
)
