package report

import (
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

// shownFindings returns the findings with one for all the keys under one absent parent.
func (v view) shownFindings() []validate.Finding {
	var shown []validate.Finding
	for _, f := range v.Findings {
		i := slices.IndexFunc(shown, func(earlier validate.Finding) bool { return shareParent(earlier, f) })
		if i < 0 {
			shown = append(shown, f)
			continue
		}
		shown[i].Field += ", " + f.Field
		shown[i].Path += ", " + f.Path
	}
	return shown
}

func shareParent(a, b validate.Finding) bool {
	if a.Code != b.Code || a.Count != b.Count || a.Known != b.Known {
		return false
	}
	switch a.Code {
	case "field-absent":
		return a.Message == b.Message // it names the parent
	case "column-late":
		first, _, _ := strings.Cut(a.Path, ".")
		return strings.HasPrefix(b.Path, first+".")
	}
	return false
}
