package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Baseline is a set of known findings, by code, field and source_id. Those
// without an id are known up to their count. The zero value is empty, and its
// JSON is the format of a baseline file.
//
// Its own entries hold for any feed. It may also have a baseline for each of several feeds.
type Baseline struct {
	entries map[[2]string]*baselineEntry
	feeds   map[string]*Baseline
}

type baselineEntry struct {
	ids       map[string]bool
	withoutID int
}

type baselineFile struct {
	Version int             `json:"version"`
	Known   []baselineGroup `json:"known"`
}

type baselineGroup struct {
	Feed      string   `json:"feed,omitempty"`
	Code      string   `json:"code"`
	Field     string   `json:"field,omitempty"`
	SourceIDs []string `json:"source_ids,omitempty"`
	WithoutID int      `json:"without_id,omitempty"`
}

func (b *Baseline) entry(code, field string) *baselineEntry {
	if b == nil {
		return nil
	}
	return b.entries[[2]string{code, field}]
}

// Known returns the ids that are known for a code and field, and how many rows without one. A nil baseline has none.
func (b *Baseline) Known(code, field string) (ids map[string]bool, withoutID int) {
	if entry := b.entry(code, field); entry != nil {
		return entry.ids, entry.withoutID
	}
	return nil, 0
}

// Len counts the ids, and the rows without one, in its own entries. A nil baseline has none.
func (b *Baseline) Len() (n int) {
	if b == nil {
		return 0
	}
	for _, entry := range b.entries {
		n += len(entry.ids) + entry.withoutID
	}
	return n
}

// Add makes an id known or, if that is empty, n more rows without one.
func (b *Baseline) Add(code, field, id string, n int) {
	entry := b.entry(code, field)
	if entry == nil {
		if b.entries == nil {
			b.entries = map[[2]string]*baselineEntry{}
		}
		entry = &baselineEntry{ids: map[string]bool{}}
		b.entries[[2]string{code, field}] = entry
	}
	if id == "" {
		entry.withoutID += n
	} else {
		entry.ids[id] = true
	}
}

// Feeds returns the names of the feeds that have entries of their own. A nil baseline has none.
func (b *Baseline) Feeds() []string {
	if b == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(b.feeds))
}

// Feed returns the entries that hold for that feed alone, or nil.
func (b *Baseline) Feed(name string) *Baseline { return b.feeds[name] }

// SetFeed replaces the entries that hold for that feed alone.
func (b *Baseline) SetFeed(name string, own *Baseline) {
	if b.feeds == nil {
		b.feeds = map[string]*Baseline{}
	}
	b.feeds[name] = own
}

// For returns all entries that hold for a feed.
func (b *Baseline) For(feed string) *Baseline {
	if b == nil || b.feeds[feed] == nil {
		return b
	}
	all := &Baseline{}
	for _, group := range slices.Concat(b.groups(""), b.feeds[feed].groups("")) {
		_, known := all.Known(group.Code, group.Field)
		group.WithoutID = max(group.WithoutID-known, 0) // the two may count the same rows
		all.addGroup(group)
	}
	return all
}

func (b *Baseline) groups(feed string) []baselineGroup {
	groups := []baselineGroup{}
	for key, entry := range b.entries {
		groups = append(groups, baselineGroup{feed, key[0], key[1], slices.Sorted(maps.Keys(entry.ids)), entry.withoutID})
	}
	slices.SortFunc(groups, func(a, b baselineGroup) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Field, b.Field))
	})
	return groups
}

func (b *Baseline) addGroup(group baselineGroup) {
	b.Add(group.Code, group.Field, "", group.WithoutID)
	for _, id := range group.SourceIDs {
		b.Add(group.Code, group.Field, id, 0)
	}
}

// MarshalJSON sorts everything, so that the file diffs well under version control.
func (b *Baseline) MarshalJSON() ([]byte, error) {
	file := baselineFile{Version: 1, Known: b.groups("")}
	for _, name := range b.Feeds() {
		file.Known = append(file.Known, b.feeds[name].groups(name)...)
	}
	return json.Marshal(file)
}

// UnmarshalJSON adds the findings of a baseline file.
func (b *Baseline) UnmarshalJSON(data []byte) error {
	var file baselineFile
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	if file.Known == nil {
		return errors.New(`it has no "known" list`)
	}
	if file.Version != 1 {
		return fmt.Errorf("it has version %d, and this program reads version 1", file.Version)
	}
	for _, group := range file.Known {
		if group.Feed == "" {
			b.addGroup(group)
			continue
		}
		b.SetFeed(group.Feed, cmp.Or(b.Feed(group.Feed), &Baseline{}))
		b.Feed(group.Feed).addGroup(group)
	}
	return nil
}
