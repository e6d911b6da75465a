package importer

import (
	"slices"

	"github.com/flyo-import/flyo-import/validate"
)

var (
	outsideContract = validate.Text{EN: "it is outside the contract", DE: "sie liegt ausserhalb des Vertrags"}
	isNoArray       = validate.Text{EN: "the body is not a JSON array of the rows", DE: "der Body ist kein JSON-Array der Zeilen"}
	fixArray        = validate.Text{
		EN: "send the rows as one JSON array, with Content-Type: application/json",
		DE: "die Zeilen als ein JSON-Array senden, mit Content-Type: application/json",
	}
	isNotLinked = validate.Text{
		EN: "Link headers do not reach all of its pages within 100",
		DE: "Link-Header erreichen nicht alle ihre Seiten innerhalb von 100",
	}
	isNeither = validate.Text{
		EN: "the body is not a JSON array of the rows, and Link headers do not reach all of its pages within 100",
		DE: "der Body ist kein JSON-Array der Zeilen, und Link-Header erreichen nicht alle ihre Seiten innerhalb von 100",
	}
)

// bridgedBecause words why Flyo cannot read a source that we can, given the clauses that it was seen to break.
func bridgedBecause(breaks []validate.Clause) validate.Problem {
	array := slices.Contains(breaks, validate.ClauseArray)
	pagination := slices.Contains(breaks, validate.ClausePagination)
	switch {
	case array && pagination:
		return bridged.Because(isNeither)
	case array:
		return bridged.Because(isNoArray).FixedBy(fixArray)
	case pagination:
		return bridged.Because(isNotLinked).FixedBy(pagesUnfollowed.Fix)
	}
	return bridged.Because(outsideContract)
}
