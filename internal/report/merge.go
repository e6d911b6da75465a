package report

import (
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

// shownFindings returns the findings with one for all the keys under one absent parent.
func (v view) shownFindings() []validate.Finding {
	var shown []validate.Finding
	places := map[cause]int{} // in shown
	for _, f := range v.Findings {
		shared, mayShare := causeOf(f)
		i, isShown := places[shared]
		if !mayShare || !isShown {
			places[shared] = len(shown)
			shown = append(shown, f)
			continue
		}
		shown[i].Field += ", " + f.Field
		shown[i].Path += ", " + f.Path
	}
	return shown
}

// A cause is equal for findings that are about one parent of their paths.
type cause struct {
	code, parent string
	count, known int
}

func causeOf(f validate.Finding) (c cause, mayShare bool) {
	c = cause{code: f.Code, count: f.Count, known: f.Known}
	switch f.Code {
	case "field-absent":
		c.parent = f.Message // it names the parent
		return c, true
	case "column-late":
		c.parent, _, _ = strings.Cut(f.Path, ".")
		return c, strings.Contains(f.Path, ".")
	}
	return cause{}, false
}
