// Package mapping says which values of a source row make up a record, turns the
// rows of a page into records, and infers a mapping where there is none.
package mapping

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// SourceID names the field that identifies a row. Every mapping has it.
const SourceID = "source_id"

// A Mapping lists the fields of a record.
type Mapping struct {
	Fields      []Field
	Zone        *time.Location // for times without a zone, and the day of an instant; nil is never the host's
	Spreadsheet bool           // see [normalize.Normalizer]
	// Elements is set for rows that were XML. An element then stands for its text,
	// which is under "#text" if it has attributes, and for a list of one.
	Elements bool
}

// A Field is one value of a record.
type Field struct {
	Name string
	// From holds dotted paths such as venue.name or images.0.url, with \. for a
	// dot in a key. The values of several are joined. Empty means the key Name.
	From     []string
	Join     *string // nil means a space
	Type     normalize.Type
	Required bool
	Default  json.RawMessage // stands in for a blank value
	DayFirst *bool
	// URL builds a file's URL: {{value}} stands for the row's value and {{id}} for its source_id.
	URL  string
	Hash bool // for source_id: keep the first 32 hex digits of its SHA-256
}

// paths returns From, or its default.
func (f Field) paths() []string {
	if len(f.From) == 0 {
		return []string{jsonx.EscapeKey(f.Name)}
	}
	return f.From
}

// Check returns what makes the field unusable, or nil. zone is the mapping's.
func (f Field) Check(zone *time.Location) error {
	for _, path := range f.paths() {
		if _, err := splitPath(path); err != nil {
			return err
		}
	}
	if _, err := normalize.ParseType(string(f.Type)); err != nil && f.Type != "" {
		return err
	}
	_, err := f.storedDefault(zone)
	switch {
	case f.Name == "":
		return errors.New("a field needs a name")
	case f.Name == SourceID && (f.kind() != normalize.Text || f.Default != nil):
		return errors.New("source_id is kept as it is sent, so it takes no type and no default")
	case f.Name != SourceID && f.Hash:
		return errors.New("hash is for source_id only")
	case f.DayFirst != nil && !f.Type.IsDate():
		return errors.New("day_first is for the types date and datetime only")
	}
	return cmp.Or(err, f.checkURL())
}

// kind returns Type under its main name.
func (f Field) kind() normalize.Type {
	if t, err := normalize.ParseType(string(f.Type)); err == nil {
		return t
	}
	return normalize.Text
}

func (f Field) normalizer(zone *time.Location) normalize.Normalizer {
	return normalize.Normalizer{Type: f.kind(), Zone: zone, DayFirst: f.DayFirst}
}

// storedDefault normalizes the default once. Its warnings are dropped: they are not the provider's.
func (f Field) storedDefault(zone *time.Location) ([]byte, error) {
	if f.Default != nil && !jsonx.Valid(f.Default) {
		return nil, errors.New("the default is not valid JSON")
	}
	n := f.normalizer(zone)
	stored, problems := n.Append(nil, []byte(strings.TrimSpace(string(f.Default))))
	for _, p := range problems {
		if p.Rule.Severity == validate.Error {
			return nil, fmt.Errorf("the default %s is no valid %s: %s", f.Default, n.Type, p.Detail.In(validate.English))
		}
	}
	return stored, nil
}

func (m Mapping) check() error {
	for i, f := range m.Fields {
		if err := f.Check(m.Zone); err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
		if slices.ContainsFunc(m.Fields[:i], func(other Field) bool { return other.Name == f.Name }) {
			return fmt.Errorf("field %q is mapped twice", f.Name)
		}
	}
	if !slices.ContainsFunc(m.Fields, func(f Field) bool { return f.Name == SourceID }) {
		return errors.New("the mapping has no source_id")
	}
	return nil
}
