package paging

import (
	"github.com/flyo-import/flyo-import/validate"
)

// pageNumbers asks for page 2, 3 and so on.
type pageNumbers struct {
	parameter
	current int
	assumed bool // the first request names no page, so its number is taken from the settings
}

func newPageNumbers(settings Settings, first Request) Pager {
	p := &pageNumbers{parameter: parameterOf(settings, first)}
	given, isGiven := p.number()
	switch {
	case isGiven:
		p.current = given
	case !settings.FromZero:
		p.current = 1
		p.assumed = true
	}
	return p
}

var (
	countsFromZero = validate.Text{
		EN: `"{1}" is 0 on the first page, so asking for page 2 would skip page 1`,
		DE: `"{1}" ist auf der ersten Seite 0; Seite 2 zu verlangen, überspränge also Seite 1`,
	}
	setStart = validate.Text{EN: "set source.paging.start to 0", DE: "source.paging.start auf 0 setzen"}
)

func (p *pageNumbers) Next(page *Page, tally *Tally) Step {
	switch {
	case tally.ShowsEnd():
		return Step{}
	case page.Number == 1 && p.assumed && tally.pageZero != "":
		return Step{Problem: new(pagesUnfollowed.Because(countsFromZero, tally.pageZero).ForOperator(setStart))}
	case page.Rows == 0 && !tally.ExpectsMore() && !tally.uneven:
		return Step{}
	}
	p.current++
	return Step{Next: p.withNumber(p.current)}
}
