package importer

import (
	"encoding/json"

	"github.com/flyo-import/flyo-import/validate"
)

// A Report is the result of a run. Its JSON is the report format, version 1.
// The same input gives the same report, so it holds no times.
type Report struct {
	Version  int                `json:"version"`
	Command  string             `json:"command"`
	Feed     string             `json:"feed"`
	OK       bool               `json:"ok"` // no finding reaches FailOn
	Lang     validate.Lang      `json:"lang"`
	FailOn   validate.Severity  `json:"fail_on"`
	Files    FileCheck          `json:"files"`
	Source   SourceSummary      `json:"source"`
	Mapping  MappingSummary     `json:"mapping"`
	Rows     RowCounts          `json:"rows"`
	Diff     *DiffCounts        `json:"diff,omitzero"`    // nil for lint
	Changes  []Change           `json:"changes,omitzero"` // nil for lint; up to Examples for each action
	Findings []validate.Finding `json:"findings"`
	Contract []validate.Verdict `json:"contract"`
	Preview  []PreviewRow       `json:"preview"` // the first few rows
	// Assumes lists what the run has used that Flyo is not documented to offer, such as headers or nested-path.
	Assumes []string `json:"assumes"`
	Twice   bool     `json:"twice,omitempty"` // the source was read twice, which alone shows that ids are stable
	// BaselineUnmatched counts the entries of the baseline that a complete read of a snapshot did not meet.
	BaselineUnmatched int `json:"baseline_unmatched,omitempty"`
	// OnceFixed is set by the command line for a source that Flyo rejects for its
	// content type or shape. It is the report of the rows, read in spite of that.
	OnceFixed *Report `json:"once_fixed,omitempty"`
}

// A SourceSummary says how far the source was read.
type SourceSummary struct {
	URL            string            `json:"url"`
	Pages          int               `json:"pages"` // those whose rows were taken
	Stop           Stop              `json:"stop"`
	Complete       bool              `json:"complete"`
	AdvertisedRows *int              `json:"advertised_rows"`
	Bridged        bool              `json:"bridged,omitempty"`   // Flyo could not read it
	Breaks         []validate.Clause `json:"breaks,omitempty"`    // the clauses that a bridged source was seen to break
	Unchecked      bool              `json:"unchecked,omitempty"` // trouble on our side ended the read
	Delta          bool              `json:"delta,omitempty"`
	Details        map[string]string `json:"details,omitempty"` // such as a window and the id of its report
}

// A MappingSummary is the mapping that was used.
type MappingSummary struct {
	Inferred  bool              `json:"inferred"`
	IDGuessed bool              `json:"id_guessed,omitempty"` // no field was named like an id
	Timezone  string            `json:"timezone,omitempty"`
	Fields    []FieldSummary    `json:"fields"`
	Lookups   map[string]string `json:"lookups,omitempty"` // their URLs by name
	Transform string            `json:"transform,omitempty"`
}

// A FieldSummary is one field of a mapping. The type of source_id is "id".
type FieldSummary struct {
	Name     string            `json:"name"`
	From     []string          `json:"from"`
	Type     string            `json:"type"`
	First    bool              `json:"first,omitempty"`
	List     bool              `json:"list,omitempty"`
	Split    string            `json:"split,omitempty"`
	Join     *string           `json:"join,omitempty"`
	Blank    []json.RawMessage `json:"blank,omitempty"`
	Hash     bool              `json:"hash,omitempty"`
	Required bool              `json:"required,omitempty"`
	DayFirst *bool             `json:"day_first,omitempty"`
	Timezone string            `json:"timezone,omitempty"`
	HTML     string            `json:"html,omitempty"`
	Decimal  string            `json:"decimal,omitempty"`
	Base     string            `json:"base,omitempty"`
	URL      string            `json:"url,omitempty"`
	Default  json.RawMessage   `json:"default,omitempty"`
}

// RowCounts split the rows that were read. Under a transform, Read and Filtered
// count the source's rows, and Valid and Invalid those that came out.
type RowCounts struct {
	Read     int `json:"read"`
	Valid    int `json:"valid"`
	Invalid  int `json:"invalid"`
	AtRisk   int `json:"at_risk"`  // of the valid ones: Flyo may drop them, or store something else
	Filtered int `json:"filtered"` // those for which the transform gave no row
}

// DiffCounts split the valid rows, and count the stored ones that the source no longer has.
type DiffCounts struct {
	Insert         int         `json:"insert"`
	Update         int         `json:"update"`
	Unchanged      int         `json:"unchanged"`
	Missing        int         `json:"missing"` // 0 unless the read was complete
	Pruned         int         `json:"pruned"`  // the rows that are deleted, or would be
	Applied        bool        `json:"applied"`
	MappingChanged bool        `json:"mapping_changed"`     // since the last import, or since one of these rows was written
	HeldBack       bool        `json:"held_back,omitempty"` // by a guard, so that nothing is stored
	Fields         FieldCounts `json:"fields"`
}

// An Action is what happens to one row.
type Action string

// A missing row is kept. When it is pruned, its action is Delete.
const (
	Insert    Action = "insert"
	Update    Action = "update"
	Unchanged Action = "unchanged"
	Missing   Action = "missing"
	Delete    Action = "delete"
)

// A Change is one row of the diff.
type Change struct {
	Action   Action                 `json:"action"`
	SourceID string                 `json:"source_id"`
	Fields   map[string]FieldChange `json:"fields"` // for an update, only those that differ
}

// A FieldChange holds two stored values as JSON.
type FieldChange struct {
	Old json.RawMessage `json:"old"`
	New json.RawMessage `json:"new"`
}

// A PreviewRow shows a row as it was sent beside what would be stored.
type PreviewRow struct {
	Page     int            `json:"page"`
	Row      int            `json:"row"`
	SourceID string         `json:"source_id,omitempty"`
	Valid    bool           `json:"valid"`
	Fields   []PreviewField `json:"fields"`
}

// A PreviewField holds two values as JSON, cut if they are long.
type PreviewField struct {
	Name   string          `json:"name"`
	Sent   json.RawMessage `json:"sent,omitempty"` // nil if absent
	Stored json.RawMessage `json:"stored"`
}
