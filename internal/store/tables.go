package store

import (
	"slices"
	"strings"
)

// A table is one of the store's, for the work that concerns all of them: copying a store, and removing a feed.
type table struct {
	name    string
	format  int // that has brought it
	columns []column
	// byRow is set if its rows are about a source_id. That is then its first column, which PostgreSQL spells otherwise and adds a key to.
	byRow bool
}

type column struct {
	name   string
	kind   kind
	format int
}

type kind int

const (
	number kind = iota
	serial      // a number that the database gives
	text        // JSON too
	blob
	flag
)

// columns takes names that are separated by spaces.
func columns(format int, of kind, names string) (all []column) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, column{name, of, format})
	}
	return all
}

func newTable(name string, format int, groups ...[]column) table {
	return table{name: name, format: format, columns: slices.Concat(groups...)}
}

func rowTable(name string, format int, groups ...[]column) table {
	t := newTable(name, format, append([][]column{columns(format, blob, "source_id")}, groups...)...)
	t.byRow = true
	return t
}

// All but the first have a feed_id. A test compares this list with the migrations.
var tables = []table{
	newTable("flyo_feeds", 1, columns(1, serial, "id"), columns(1, text, "name mapping mark"), columns(2, text, "last_success last_hooks"),
		columns(2, number, "accepted_rows history_expired modified"), columns(2, flag, "alerted")),
	rowTable("flyo_rows", 1, columns(1, number, "feed_id"), columns(1, blob, "digest"), columns(1, flag, "delta_only"),
		columns(1, text, "data"), columns(2, number, "mapping_number inserted_run")),
	newTable("flyo_runs", 1, columns(1, serial, "id"), columns(1, number, "feed_id"),
		columns(1, text, "origin started_at finished_at status error summary report")),
	newTable("flyo_changes", 1, columns(1, number, "run_id part feed_id"), columns(1, text, "changes")),
	newTable("flyo_files", 1, columns(1, serial, "id"), columns(1, number, "feed_id"),
		columns(1, text, "url_hash url field value name archive_id"), columns(2, text, "target")),
	newTable("flyo_batches", 1, columns(1, serial, "id"), columns(1, number, "feed_id"), columns(1, text, "request_hash received_at results"),
		columns(1, flag, "pending"), columns(1, blob, "messages"), columns(2, number, "part_of crashes")),
	newTable("flyo_receipts", 1, columns(1, number, "feed_id"), columns(1, text, "fingerprint received_at result")),
	newTable("flyo_outbox", 1, columns(1, serial, "id"), columns(1, number, "feed_id"), columns(1, text, "envelope"),
		columns(2, text, "refusal")),
	newTable("flyo_inbox", 1, columns(1, serial, "id"), columns(1, number, "feed_id"), columns(1, text, "message_hash received_at error"),
		columns(1, blob, "envelope")),
	newTable("flyo_foreign_ids", 1, columns(1, number, "feed_id"), columns(1, text, "system foreign_id source_id")),
	newTable("flyo_mappings", 2, columns(2, number, "feed_id number"), columns(2, text, "mapping")),
	rowTable("flyo_states", 2, columns(2, number, "feed_id"), columns(2, text, "state"), columns(2, blob, "reason")),
	rowTable("flyo_history", 2, columns(2, number, "feed_id run_id"), columns(2, text, "action detail")),
	newTable("flyo_history_runs", 2, columns(2, number, "feed_id run_id"), columns(2, text, "origin at")),
	newTable("flyo_troubles", 2, columns(2, number, "feed_id"), columns(2, text, "connector part cause")),
}

// asOf returns the table with the columns that it has in a format.
func (t table) asOf(format int) table {
	t.columns = slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.format > format })
	return t
}

func (t table) columnNames() (names []string) {
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	return names
}
