package paging

import "github.com/flyo-import/flyo-import/internal/check"

var (
	requestFailed   = check.Rule("request-failed")
	pageCycle       = check.Rule("page-cycle")
	linkMalformed   = check.Rule("link-malformed")
	totalMismatch   = check.Rule("total-mismatch")
	endUnproven     = check.Rule("end-unproven")
	pagesUnfollowed = check.Rule("pages-unfollowed")
	selfLink        = check.Rule("self-link")
	linkRelative    = check.Rule("link-relative")
	linkOrigin      = check.Rule("link-origin")
)
