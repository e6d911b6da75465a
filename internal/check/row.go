package check

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var fixRow = validate.Text{EN: "send each row as one JSON object in UTF-8", DE: "jede Zeile als ein JSON-Objekt in UTF-8 senden"}

// Row checks a row that came by itself, and not in an array. It starts on that line of its file.
func Row(row []byte, line int) (p validate.Problem, wrong bool) {
	valid := jsonx.Valid(row)
	if valid && jsontext.Value(row).Kind() == '{' && !jsonx.TooDeep(row, 1) {
		return p, false
	} else if valid {
		row = slices.Concat([]byte("["), row, []byte("]"))
	}
	p, _ = Diagnose(append(bytes.Repeat([]byte("\n"), line-1), row...))
	if p.Fix == nil {
		p.Fix = &fixRow
	}
	return p, true
}
