package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/validate"
)

// A fixList is the page for the provider, which Markdown and HTML both lay out.
// It speaks of the provider's own keys. All of its text is printable, and none is escaped yet.
type fixList struct {
	Lang                         validate.Lang
	Title, Mark, Verdict, Footer string
	MarkClass                    string
	Notes                        []string
	Contract, Inferred, Changes  section
	ChangedFields                string
	Tallies                      []string
	ProblemsTitle, FixLabel      string
	Problems                     []problem
	PreviewTitle                 string
	Preview                      []section
}

// A section is a table under a heading.
type section struct {
	Title   string
	Columns []string
	Rows    [][]cell
}

type cell struct {
	Text  string
	Code  bool   // the provider's own text
	Class string // for colour
	// Pieces, if set, is Text with the changed words marked. Mark is the HTML element for those.
	Pieces []piece
	Mark   string
}

type problem struct {
	Table                                                 section
	Class, Severity, Key, Code, Count, Meaning, Fix, More string
}

func code(text string) cell { return cell{Text: Printable(text), Code: true} }

// trimmed drops the columns that are empty in every row.
func (s section) trimmed() section {
	for i := range slices.Backward(s.Columns) {
		if !slices.ContainsFunc(s.Rows, func(row []cell) bool { return row[i].Text != "" }) {
			s.Columns = slices.Delete(s.Columns, i, i+1)
			for k := range s.Rows {
				s.Rows[k] = slices.Delete(s.Rows[k], i, i+1)
			}
		}
	}
	return s
}

// emptyFixList has the words that are the same on every page.
func (v view) emptyFixList() fixList {
	return fixList{
		Lang:  cmp.Or(v.Lang, validate.English),
		Title: v.say("Feed check for Flyo", "Feed-Prüfung für Flyo"),
		Contract: section{
			Title:   v.say("The contract", "Der Vertrag"),
			Columns: []string{v.say("Result", "Ergebnis"), v.say("Requirement", "Anforderung")},
		},
		ProblemsTitle: v.say("What to fix", "Was zu beheben ist"),
		FixLabel:      v.say("Fix", "Abhilfe"),
		PreviewTitle:  v.say("Rows as sent and as stored", "Zeilen wie gesendet und wie gespeichert"),
		Footer: v.say("Checked by flyo-import against Flyo's published contract. flyo-import is not affiliated with Flyo.",
			"Von flyo-import anhand des veröffentlichten Vertrags von Flyo geprüft. flyo-import ist nicht mit Flyo verbunden."),
	}
}

func (v view) fixList() fixList {
	v.forProvider = true
	list := v.emptyFixList()
	list.Mark, list.MarkClass, list.Verdict = v.mark(), markClasses[v.mark()], Printable(v.verdict())
	for _, c := range v.contractAsKnown() {
		status := cell{Text: v.status(c.Status), Class: string(c.Status)}
		list.Contract.Rows = append(list.Contract.Rows, []cell{status, {Text: v.clause(c)}})
	}
	list.addProblems(v)
	list.Notes = v.underVerdict()
	withRows := v
	if next, found := v.onceFixed(); found {
		withRows = next
		list.Notes = append(list.Notes, Printable(next.onceFixedVerdict()))
		list.addProblems(next)
	}
	list.Notes = append(list.Notes, withRows.notes()...)
	list.addRows(withRows)
	return list
}

var markClasses = map[string]string{markPassed: "pass", markFailed: "fail", markBridged: "update"}

func (list *fixList) addProblems(v view) {
	for _, f := range v.shownFindings() {
		list.Problems = append(list.Problems, v.problem(f))
	}
}

// addRows adds the sections about the rows that were read.
func (list *fixList) addRows(v view) {
	if v.Mapping.Inferred {
		list.Inferred = section{
			Title:   v.say("Inferred types", "Abgeleitete Typen"),
			Columns: []string{v.say("Key", "Schlüssel"), v.say("Read as", "Gelesen als")},
		}
		for _, f := range v.Mapping.Fields {
			list.Inferred.Rows = append(list.Inferred.Rows, []cell{code(f.From[0]), {Text: f.Type}})
		}
	}
	if v.hasDiff() {
		list.Changes = v.changes()
		list.ChangedFields = v.changedFields()
		for _, t := range v.tallies() {
			list.Tallies = append(list.Tallies, t.Text)
		}
	}
	for _, row := range v.Preview {
		list.Preview = append(list.Preview, v.preview(row))
	}
}

func (v view) problem(f validate.Finding) problem {
	p := problem{
		Class: string(f.Severity), Severity: v.severity(f), Key: Printable(f.Path), Code: f.Code, Count: v.count(f),
		Fix: Printable(f.Hint), More: v.more(f),
	}
	p.Table.Title = Printable(f.Message)
	if rule, err := validate.Lookup(f.Code); err == nil {
		p.Meaning = rule.Meaning.In(v.Lang)
		if len(f.Examples) > 0 {
			p.Table.Title = rule.Message.In(v.Lang) // the table has the cause
		}
	}
	p.Table.Columns = []string{
		v.say("Where", "Wo"), "URL", "ID", v.say("Sent", "Gesendet"), "Problem", v.say("Send instead", "Stattdessen senden"),
	}
	lastURL := ""
	for _, e := range f.Examples {
		url := e.URL
		if url == lastURL || e.Row > 0 && v.Source.Pages == 1 {
			url = ""
		}
		lastURL = e.URL
		p.Table.Rows = append(p.Table.Rows, []cell{
			{Text: v.where(e), Class: "where"},
			{Text: Printable(url), Code: true, Class: "url"},
			{Text: Printable(idOf(e)), Code: true, Class: "id"},
			code(string(e.Value)), {Text: Printable(e.Detail)}, code(e.Send),
		})
	}
	p.Table = p.Table.trimmed()
	return p
}

func (v view) changes() section {
	s := section{
		Title:   v.say("Changes", "Änderungen"),
		Columns: []string{v.say("Row", "Zeile"), v.say("Field", "Feld"), v.say("Before", "Vorher"), v.say("After", "Nachher")},
	}
	for _, group := range v.changeGroups() {
		class := string(group.Action)
		for _, line := range group.Lines {
			before, after := cell{Text: shorten(line.Old, cellWidth), Class: "value"}, cell{Text: shorten(line.New, cellWidth), Class: "value"}
			if group.Action == importer.Update {
				before.Pieces, after.Pieces = markWords(line.Old, line.New)
				before.Mark, after.Mark = "del", "ins"
			}
			s.Rows = append(s.Rows, []cell{{Text: shorten(line.ID, cellWidth), Code: true, Class: class}, code(line.Field), before, after})
		}
		if group.More != "" {
			s.Rows = append(s.Rows, []cell{{Text: signs[group.Action] + " " + group.More, Class: class}, {}, {}, {}})
		}
	}
	return s.trimmed()
}

func (v view) preview(row importer.PreviewRow) section {
	s := section{
		Title:   v.where(validate.Example{Page: row.Page, Row: row.Row}),
		Columns: []string{v.say("Key", "Schlüssel"), v.say("Sent", "Gesendet"), v.say("Stored", "Gespeichert")},
	}
	if row.SourceID != "" {
		s.Title += ": " + Printable(row.SourceID)
	}
	if !row.Valid {
		s.Title += v.say(" (invalid, so not stored)", " (ungültig, daher nicht gespeichert)")
	}
	for _, field := range row.Fields {
		i := slices.IndexFunc(v.Mapping.Fields, func(f importer.FieldSummary) bool { return f.Name == field.Name })
		sent, stored := code(string(field.Sent)), code(string(field.Stored))
		if !row.Valid {
			stored.Text = ""
		} else if sent.Text != stored.Text && sent.Text != "" {
			stored.Class = "update"
		}
		s.Rows = append(s.Rows, []cell{code(strings.Join(v.Mapping.Fields[i].From, " + ")), sent, stored})
	}
	return s.trimmed()
}
