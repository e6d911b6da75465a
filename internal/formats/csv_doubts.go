package formats

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/validate"
)

// This file finds the lines of a table that can be read, and are probably not what they are read as.

var (
	// No one names a column so. Years are left out, since statistics have a column for each.
	dataShapes = []*regexp.Regexp{
		regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})\b`),
		regexp.MustCompile(`^https?://`),
		regexp.MustCompile(`^[^@\s]+@[^@\s]+\.\w+$`),
		regexp.MustCompile(`^-?\d+\.\d\d+$`),
	}
	serialNumber = regexp.MustCompile(`^([A-Za-z]*[-_]?)\d+$`)
	totalsLabel  = regexp.MustCompile(
		`(?i)^(grand total|totals?|sum|summe|gesamt(summe|total|ergebnis)?|insgesamt|somme|total général|totale( complessivo)?)\s*:?$`)

	headerHas  = validate.Text{EN: `it has "{1}", like the line below`, DE: `sie enthält "{1}", wie die Zeile darunter`}
	startsWith = validate.Text{EN: `it starts with "{1}"`, DE: `sie beginnt mit "{1}"`}
	isLeftOut  = validate.Text{EN: `it starts with "{1}", and is left out`, DE: `sie beginnt mit "{1}" und wird weggelassen`}
)

// doubtHeader compares the header with the first row.
func (t *table) doubtHeader(first []string) {
	for i, name := range t.header {
		name, below := strings.TrimSpace(name), strings.TrimSpace(first[i])
		isData := slices.ContainsFunc(dataShapes, func(shape *regexp.Regexp) bool { return shape.MatchString(name) && shape.MatchString(below) })
		if isData || i == 0 && areSerial(name, below) {
			t.doubt(csvHeaderMissing.Because(headerHas, name), t.headerLine)
			return
		}
	}
}

// areSerial is true of 1 and 2, or of evt-7 and evt-9.
func areSerial(a, b string) bool {
	first, second := serialNumber.FindStringSubmatch(a), serialNumber.FindStringSubmatch(b)
	return first != nil && second != nil && first[1] == second[1]
}

// totalsWord returns the word by which a row calls itself totals, or nothing.
func totalsWord(cells []string) string {
	word := strings.TrimSpace(cells[slices.IndexFunc(cells, filled)])
	if len(word) > len("totale complessivo :") || !totalsLabel.MatchString(word) {
		return ""
	}
	return word
}

func (t *table) doubt(p validate.Problem, line int) {
	t.doubts = append(t.doubts, importer.Doubt{Problem: p, Line: line})
}
