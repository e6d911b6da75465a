package importer

import "github.com/flyo-import/flyo-import/internal/check"

var (
	requestFailed      = check.Rule("request-failed")
	requestRetried     = check.Rule("request-retried")
	emptyArray         = check.Rule("empty-array")
	noColumns          = check.Rule("no-columns")
	pageLimit          = check.Rule("page-limit")
	pageCycle          = check.Rule("page-cycle")
	pageGap            = check.Rule("page-gap")
	linkOrigin         = check.Rule("link-origin")
	sourceIDUnmapped   = check.Rule("source-id-unmapped")
	sourceIDUnstable   = check.Rule("source-id-unstable")
	sourceIDLong       = check.Rule("source-id-long")
	pruneRefused       = check.Rule("prune-refused")
	requiredEmpty      = check.Rule("required-empty")
	columnLate         = check.Rule("column-late")
	fieldUnstable      = check.Rule("field-unstable")
	fileUnreachable    = check.Rule("file-unreachable")
	notArray           = check.Rule("not-array")
	providerError      = check.Rule("provider-error")
	pagesUnfollowed    = check.Rule("pages-unfollowed")
	endUnproven        = check.Rule("end-unproven")
	credentialsDropped = check.Rule("credentials-dropped")
	bridged            = check.Rule("bridged")
)
