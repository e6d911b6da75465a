package normalize

import "github.com/flyo-import/flyo-import/internal/check"

var (
	valueType        = check.Rule("value-type")
	numberInvalid    = check.Rule("number-invalid")
	booleanInvalid   = check.Rule("boolean-invalid")
	textLost         = check.Rule("text-lost")
	textGlued        = check.Rule("text-glued")
	textEntities     = check.Rule("text-entities")
	textMojibake     = check.Rule("text-mojibake")
	dateInvalid      = check.Rule("date-invalid")
	dateAmbiguous    = check.Rule("date-ambiguous")
	datetimeNotISO   = check.Rule("datetime-not-iso")
	timestampSuspect = check.Rule("timestamp-suspect")
	dateNotISO       = check.Rule("date-not-iso")
	datetimeNoZone   = check.Rule("datetime-no-zone")
	dateShifted      = check.Rule("date-shifted")
	datePlaceholder  = check.Rule("date-placeholder")
	fileURLInvalid   = check.Rule("file-url-invalid")
	fileContent      = check.Rule("file-content")
	fileURLUnencoded = check.Rule("file-url-unencoded")
	fileExpiring     = check.Rule("file-expiring")
)
