package paging

// offsets asks for the rows after those read so far.
type offsets struct {
	parameter
	start int // that of the first request
}

func newOffsets(settings Settings, first Request) Pager {
	o := &offsets{parameter: parameterOf(settings, first)}
	o.start, _ = o.number()
	return o
}

func (o *offsets) Next(page *Page, tally *Tally) Step {
	// After an empty page the next request would be the same one.
	if page.Rows == 0 || tally.ShowsEnd() {
		return Step{}
	}
	return Step{Next: o.withNumber(o.start + tally.rows)}
}
