package importer

import (
	"slices"

	"github.com/flyo-import/flyo-import/validate"
)

var (
	outsideContract = validate.Text{EN: "its form is outside the contract", DE: "die Form der Quelle liegt ausserhalb des Vertrags"}
	isNoArray       = validate.Text{EN: "the body is not a JSON array of the rows", DE: "der Body ist kein JSON-Array der Zeilen"}
	fixArray        = validate.Text{
		EN: "send the rows as one JSON array, with Content-Type: application/json",
		DE: "die Zeilen als ein JSON-Array senden, mit Content-Type: application/json",
	}
	areReshaped = validate.Text{
		EN: "its rows are completed or reshaped before they are mapped",
		DE: "die Zeilen werden vor dem Mapping ergänzt oder umgeformt",
	}
	fixReshaped = validate.Text{
		EN: "send one row for each record that is to be imported, with all of its values in it",
		DE: "für jeden Datensatz, der importiert werden soll, eine Zeile mit all seinen Werten senden",
	}
	isNotLinked = validate.Text{
		EN: "Flyo follows only Link headers, for at most 100 pages, and would miss rows",
		DE: "Flyo folgt nur Link-Headern, über höchstens 100 Seiten, und würde Zeilen verpassen",
	}
	isNeither = validate.Text{
		EN: "the body is not a JSON array of the rows, and Flyo would miss rows: it follows only Link headers, for at most 100 pages",
		DE: "der Body ist kein JSON-Array der Zeilen, und Flyo würde Zeilen verpassen: Es folgt nur Link-Headern, über höchstens 100 Seiten",
	}
)

// bridgedBecause words why Flyo cannot read a source that we can, given the clauses that it was seen to break.
func bridgedBecause(breaks []validate.Clause, reshaped bool) validate.Problem {
	array := slices.Contains(breaks, validate.ClauseArray)
	pagination := slices.Contains(breaks, validate.ClausePagination)
	switch {
	case array && pagination:
		return bridged.Because(isNeither)
	case array:
		return bridged.Because(isNoArray).FixedBy(fixArray)
	case pagination:
		return bridged.Because(isNotLinked).FixedBy(pagesUnfollowed.Fix)
	case reshaped:
		return bridged.Because(areReshaped).FixedBy(fixReshaped)
	}
	return bridged.Because(outsideContract)
}
