// Package formats decodes the bodies that the contract does not have: rows wrapped
// in an object, JSON Lines, CSV and XML. Each becomes arrays of objects for the one pipeline.
package formats

import (
	"slices"

	"github.com/flyo-import/flyo-import/importer"
)

// A Kind is all that the program knows about one format.
type Kind struct {
	Name string   // the value of source.format
	Keys []string // the keys of source that only some formats have
	// Streamed is set if a body is never in memory as a whole, so that it may be large and slow.
	Streamed bool
	// Spreadsheet is set if a number in a date field may be a spreadsheet's day number.
	Spreadsheet bool
	// Elements is set if the rows are XML elements, in which a list of one looks like a single value.
	Elements bool

	// recognise returns the settings for a body that is in this format.
	recognise func(Head) (Settings, bool)
	// new returns the decoder, or nil if the settings describe the contract's own array.
	new func(Settings) importer.Format
}

// A body is in the first of these that recognises it.
var kinds = []Kind{linesKind, jsonKind, csvKind, xmlKind}

// Settings say how to decode a body. The zero value is the contract's array.
type Settings struct {
	Name      string // empty means JSON
	Rows      string // the path of the rows
	Delimiter rune   // 0 for the one that the header uses
	SkipRows  int    // lines above the header
	Encoding  string // empty means UTF-8, or what an XML document names
	// IDColumn, if set, must be in the header of a table without rows. Any one line of text would pass for such a table.
	IDColumn string
}

// Names of the formats that other packages choose by default.
const (
	JSON = "json"
	CSV  = "csv"
	XML  = "xml"
)

// Kinds returns the formats.
func Kinds() []Kind { return slices.Clone(kinds) }

// Kind returns the format that the settings name.
func (s Settings) Kind() Kind {
	for _, kind := range kinds {
		if kind.Name == s.Name {
			return kind
		}
	}
	return jsonKind
}

// Decoder returns nil for the contract's own array, which the importer reads by itself.
func (s Settings) Decoder() importer.Format { return s.Kind().new(s) }

// A Head is the start of a body.
type Head struct {
	Bytes   []byte
	Charset string // the one that Content-Type declares, if any
}

// Recognise returns the settings for a body, except for the path of its rows. It is false for a body that we cannot read.
func Recognise(head Head) (Settings, bool) {
	for _, kind := range kinds {
		if settings, ok := kind.recognise(head); ok {
			return settings, true
		}
	}
	return Settings{}, false
}
