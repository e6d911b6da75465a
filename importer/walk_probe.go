package importer

import (
	"context"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/paging"
	"github.com/flyo-import/flyo-import/validate"
)

// A page with fewer or more rows than these is unlikely to be the first of several.
const (
	minProbedRows = 10
	maxProbedRows = 1000
	probeRequests = 4
)

var bringsOtherRows = validate.Text{
	EN: "nothing announces more pages, but {1} brings other rows",
	DE: "nichts kündigt weitere Seiten an, aber {1} bringt andere Zeilen",
}

// probe tries the commonest parameters on a source whose only page says nothing either way.
func (w *walk) probe(ctx context.Context, only *arrival) error {
	if !w.endpoint.Probe || w.in.first != nil || w.in.isOff(pagesUnfollowed) || only == nil || only.decoded != nil {
		return nil
	}
	rows := only.response.Rows
	saysEitherWay := w.in.hasGap || only.facts.SuggestsMore(rows) || only.facts.SuggestsEnd(rows)
	if saysEitherWay || rows < minProbedRows || rows > maxProbedRows {
		return nil
	}
	probe := paging.Probe{First: &only.response, Rows: only.response.JSON, Requests: probeRequests}
	probe.Fetch = func(page paging.Request) ([]byte, error) {
		request := w.fetcher.httpRequest(page)
		request.Once = true // a retry would be one request more
		reply, err := w.in.run.client.Call(ctx, request)
		body, _, _ := check.BOM(reply.Body)
		if err != nil || !jsonx.IsArray(body) || !jsonx.Valid(body) {
			return nil, err
		}
		return body, nil
	}
	if proof, found := probe.FindAny(); found {
		w.in.Fail(pagesUnfollowed.Because(bringsOtherRows, proof.URL.String()), only.page)
	}
	return ctx.Err()
}
