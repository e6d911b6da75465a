package importer

import (
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

// around returns a phrase that has another in the place of {1}, each in the reader's language. args fill {2} and on.
func around(outer, inner validate.Text, args ...string) validate.Text {
	all := append([]string{inner.In(validate.English)}, args...)
	all = append(all, inner.In(validate.German))
	outer.DE = strings.ReplaceAll(outer.DE, "{1}", "{"+strconv.Itoa(len(all))+"}")
	return outer.With(all...)
}
