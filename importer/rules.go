package importer

import "github.com/flyo-import/flyo-import/internal/check"

var (
	requestFailed    = check.Rule("request-failed")
	requestRetried   = check.Rule("request-retried")
	emptyArray       = check.Rule("empty-array")
	noColumns        = check.Rule("no-columns")
	pageLimit        = check.Rule("page-limit")
	pageCycle        = check.Rule("page-cycle")
	pageGap          = check.Rule("page-gap")
	linkMalformed    = check.Rule("link-malformed")
	totalMismatch    = check.Rule("total-mismatch")
	selfLink         = check.Rule("self-link")
	linkRelative     = check.Rule("link-relative")
	linkOrigin       = check.Rule("link-origin")
	sourceIDUnmapped = check.Rule("source-id-unmapped")
	sourceIDUnstable = check.Rule("source-id-unstable")
	sourceIDLong     = check.Rule("source-id-long")
	pruneRefused     = check.Rule("prune-refused")
	requiredEmpty    = check.Rule("required-empty")
	columnLate       = check.Rule("column-late")
	fieldUnstable    = check.Rule("field-unstable")
	fileUnreachable  = check.Rule("file-unreachable")
	bridged          = check.Rule("bridged")
)
