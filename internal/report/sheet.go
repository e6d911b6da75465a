package report

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// A Sheet is what to enter in Flyo for a feed.
type Sheet struct {
	Route    string        `json:"route"`   // direct, or serve
	Reasons  []string      `json:"reasons"` // for serve
	URL      string        `json:"url"`
	SourceID string        `json:"source_id"`
	Columns  []SheetColumn `json:"columns"`
	Warnings []string      `json:"warnings"`

	words view
}

// A SheetColumn is one field, with the column of the feed that fills it.
type SheetColumn struct {
	Name     string  `json:"name"`
	From     string  `json:"from"`
	Type     *string `json:"type"` // nil if the contract has no such type
	Required bool    `json:"required"`

	ownType string
}

// Serving says how the feed would be served.
type Serving struct {
	Reasons      []string // why it must be; none if Flyo can read the source itself
	PublicURL    string   // may be empty
	HasToken     bool
	FilesWarning string
}

var escaped = regexp.MustCompile(`\\(.)`)

// NewSheet takes the outline of a feed.
func NewSheet(outline *importer.Report, serving Serving) Sheet {
	s := Sheet{
		Route: "direct", Reasons: serving.Reasons, URL: outline.Source.URL,
		Columns: []SheetColumn{}, Warnings: []string{}, words: inLang(outline.Lang),
	}
	if len(s.Reasons) > 0 {
		s.serveAt(outline.Feed, serving)
	}
	for _, field := range outline.Mapping.Fields {
		column := SheetColumn{Name: field.Name, From: field.Name, Required: field.Required, ownType: field.Type}
		if s.Route == "direct" {
			column.From = escaped.ReplaceAllString(field.From[0], "$1")
		}
		if field.Name == mapping.SourceID {
			s.SourceID = column.From
			continue
		}
		if field.List {
			column.ownType = s.words.say("list of {1}", "Liste von {1}", field.Type)
		} else if name := normalize.Type(field.Type).InFlyo(); name != "" {
			column.Type = &name
		}
		if column.Type == nil {
			s.warn(`The contract has no such type as that of "{1}" ({2}). Ask Flyo how to take it, or leave it out.`,
				`Der Vertrag kennt den Typ von "{1}" ({2}) nicht. Bei Flyo nachfragen oder das Feld weglassen.`, field.Name, column.ownType)
		}
		s.Columns = append(s.Columns, column)
	}
	if strings.Contains(s.URL, httpx.Mask) {
		s.warn("Replace *** in the URL by the real value.", "In der URL *** durch den echten Wert ersetzen.")
	}
	return s
}

func (s *Sheet) warn(en, de string, args ...string) {
	s.Warnings = append(s.Warnings, s.words.say(en, de, args...))
}

func (s *Sheet) serveAt(feed string, serving Serving) {
	s.Route = "serve"
	base := strings.TrimSuffix(serving.PublicURL, "/")
	if base == "" {
		base = "http://127.0.0.1:8080"
		s.warn("Flyo cannot reach this address. Give the public one with --public-url.",
			"Flyo erreicht diese Adresse nicht. Die öffentliche mit --public-url angeben.")
	}
	s.URL = base + "/feeds/" + url.PathEscape(feed)
	if serving.HasToken {
		s.URL += "?token=" + httpx.Mask
	}
	if serving.FilesWarning != "" {
		s.Warnings = append(s.Warnings, serving.FilesWarning)
	}
}

var sheetReasons = map[string]validate.Text{
	"bridged":      {EN: "Flyo cannot read the source itself", DE: "Flyo kann die Quelle nicht selbst lesen"},
	"pushed":       {EN: "rows are pushed to us", DE: "Zeilen werden uns zugestellt"},
	"no-url":       {EN: "the source is a file", DE: "die Quelle ist eine Datei"},
	"lowered-rule": {EN: "the config lowers a rule of the contract", DE: "die Konfiguration stuft eine Regel des Vertrags herab"},
}

func (s Sheet) headline() string {
	if s.Route == "direct" {
		return s.words.say("Point Flyo at the source itself.", "Flyo direkt auf die Quelle richten.")
	}
	var causes, assumed []string
	for _, reason := range s.Reasons {
		if cause, isOne := sheetReasons[reason]; isOne {
			causes = append(causes, cause.In(s.words.Lang))
		} else {
			assumed = append(assumed, reason)
		}
	}
	if len(assumed) > 0 {
		causes = append(causes, s.words.say("the config uses what Flyo is not documented to offer ({1})",
			"die Konfiguration verwendet, was Flyo laut Dokumentation nicht bietet ({1})", strings.Join(assumed, ", ")))
	}
	return s.words.say("Point Flyo at the feed of flyo-import serve: {1}.",
		"Flyo auf den Feed von flyo-import serve richten: {1}.", strings.Join(causes, "; "))
}

func (s Sheet) table() section {
	v := s.words
	table := section{Columns: []string{v.say("Field", "Feld"), v.say("Column", "Spalte"), v.say("Type", "Typ"), v.say("Required", "Pflicht")}}
	yes := v.say("yes", "ja")
	table.Rows = append(table.Rows, []cell{code(mapping.SourceID), code(s.SourceID), {}, {Text: yes}})
	for _, column := range s.Columns {
		row := []cell{code(column.Name), code(column.From), {Text: "(" + column.ownType + ")"}, {}}
		if column.Type != nil {
			row[2].Text = *column.Type
		}
		if column.Required {
			row[3].Text = yes
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Write takes text, markdown or json.
func (s Sheet) Write(w io.Writer, format string) error {
	var out bytes.Buffer
	table, printable := s.table(), Printable
	switch format {
	case "json":
		return JSON(w, s)
	case "markdown":
		printable = func(text string) string { return markdownText(Printable(text)) }
		fmt.Fprintf(&out, "%s\n\nURL: %s\n", printable(s.headline()), markdownCode(Printable(s.URL)))
		markdownTable(&out, table)
	default:
		fmt.Fprintf(&out, "%s\n\nURL  %s\n\n", printable(s.headline()), Printable(s.URL))
		rows := [][]string{table.Columns}
		for _, row := range table.Rows {
			rows = append(rows, []string{row[0].Text, row[1].Text, row[2].Text, row[3].Text})
		}
		writeTable(&out, "", rows)
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&out, "\n%s\n", printable(warning))
	}
	_, err := out.WriteTo(w)
	return err
}
