package check

var (
	pageLimit      = Rule("page-limit")
	totalMismatch  = Rule("total-mismatch")
	linkRelative   = Rule("link-relative")
	valueType      = Rule("value-type")
	textLost       = Rule("text-lost")
	dateInvalid    = Rule("date-invalid")
	dateAmbiguous  = Rule("date-ambiguous")
	datetimeNotISO = Rule("datetime-not-iso")
	dateNotISO     = Rule("date-not-iso")
	datetimeNoZone = Rule("datetime-no-zone")
)
