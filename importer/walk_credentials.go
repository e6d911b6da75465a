package importer

import (
	"maps"
	"net/http"
	"slices"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	redirectsTo = validate.Text{EN: "it redirects to {1}", DE: "sie leitet auf {1} weiter"}
	isElsewhere = validate.Text{
		EN: "it is on another scheme, host or port than the first page",
		DE: "sie liegt auf einem anderen Schema, Host oder Port als die erste Seite",
	}
	lostParameter = validate.Text{
		EN: `the next link has lost the credential in "{2}"; {1}`,
		DE: `der Next-Link hat die Zugangsdaten in "{2}" verloren; {1}`,
	}
	fixLostParameter = validate.Text{
		EN: `keep the parameter "{1}" in each next link`,
		DE: `den Parameter "{1}" in jedem Next-Link beibehalten`,
	}
	pageOnOwnURL = validate.Text{
		EN: "source.paging keeps the configured query, and a header in source.headers goes to every page",
		DE: "source.paging behält die konfigurierte Query, und ein Header in source.headers geht an jede Seite",
	}
)

// checkOrigin notes a later page that was asked for at another origin than the first.
func (w *walk) checkOrigin(got response, page Page) {
	if page.Number == 1 {
		w.home = got.URL
		w.recordRedirectWithoutCredentials(got)
	}
	if httpx.SameOrigin(got.URL, w.home) {
		return
	}
	if wasRedirected := !httpx.SameOrigin(got.URL, got.request.URL); wasRedirected {
		w.in.Warn(linkOrigin.Because(redirectsTo, got.URL.String()), page)
	}
	client := w.in.run.client
	if client.SendsCredentials(w.home, "") && !client.SendsCredentials(got.URL, "") {
		w.uncredentialled = append(w.uncredentialled, Page{Number: page.Number, URL: page.URL})
	}
}

// recordRedirectWithoutCredentials is for the first page. That is no finding, since an export often redirects to a signed URL.
func (w *walk) recordRedirectWithoutCredentials(got response) {
	client := w.in.run.client
	if got.err == nil && client.SendsCredentials(got.request.URL, "") && !client.SendsCredentials(got.URL, "") {
		w.in.Record("redirected_without_credentials_to", got.URL.Scheme+"://"+got.URL.Host)
	}
}

// reportDroppedCredentials comes after the last page, when the total shows whether rows were lost by that.
func (w *walk) reportDroppedCredentials() {
	if w.in.isOff(credentialsDropped) {
		return
	}
	for _, page := range w.uncredentialled {
		w.in.report(credentialsDropped.Because(isElsewhere), page, check.Place{Incomplete: !w.in.tally.ShowsAllRows()})
	}
}

// lostQueryCredential explains a refused next link that lacks a secret parameter of the first URL.
func (w *walk) lostQueryCredential(got response) (validate.Problem, bool) {
	refusals := []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}
	if !slices.Contains(refusals, httpx.StatusOf(got.err)) {
		return validate.Problem{}, false
	}
	redactor := w.in.run.redactor
	for _, name := range slices.Sorted(maps.Keys(w.pager.First().URL.Query())) {
		if redactor.Hides(name) && !got.request.URL.Query().Has(name) {
			p, _ := check.Request(requestFailed, got.err)
			answer := p.Detail.Edit(redactor.Text)
			p.Detail = around(lostParameter, answer, name)
			return p.FixedBy(fixLostParameter, name).ForOperator(pageOnOwnURL), true
		}
	}
	return validate.Problem{}, false
}
