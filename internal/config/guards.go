package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/importer"
)

// Guards say when an import is stored, and what it deletes.
type Guards struct {
	AllowEmpty  bool
	Expect      importer.Expect
	Prune       bool
	PruneLimit  *float64 // nil for the default
	PruneAlways int
}

func (r *reader) guards(root *node) Guards {
	g := Guards{AllowEmpty: r.flag(root.get("source").get("allow_empty"))}
	expect := root.get("expect")
	r.keys(expect, "min_rows", "max_changed")
	g.Expect.MinRows = r.number(expect.get("min_rows"), 0, 0, math.MaxInt32)
	g.Expect.MaxChanged = r.percent(expect.get("max_changed"))
	if g.AllowEmpty && g.Expect.MinRows > 0 {
		r.fail(expect.get("min_rows"), "source.allow_empty says that the feed may have no rows; remove one of the two")
	}

	prune := root.get("prune")
	if prune.empty() || prune.kind == scalarNode {
		g.Prune = r.flag(prune)
		return g
	}
	r.keys(prune, "limit", "always")
	g.Prune = true
	g.PruneLimit = r.percent(prune.get("limit"))
	g.PruneAlways = r.number(prune.get("always"), 0, 0, math.MaxInt32)
	return g
}

func (r *reader) percent(n *node) *float64 {
	if n.empty() {
		return nil
	}
	value, err := strconv.ParseFloat(strings.TrimSuffix(r.text(n), "%"), 64)
	if isPercentage := err == nil && 0 <= value && value <= 100; !isPercentage {
		r.fail(n, fmt.Sprintf("expected a percentage from 0 to 100, not %q", r.text(n)))
	}
	return &value
}

// History says how long the history of the rows is kept. The zero value is the default.
type History struct {
	Off  bool
	Keep time.Duration
}

func (r *reader) history(n *node) History {
	text := strings.ToLower(r.text(n))
	if text == "" || text == "off" || text == "false" {
		return History{Off: text != ""}
	}
	keep, isValid := parseSpan(text)
	if !isValid {
		r.fail(n, fmt.Sprintf("expected off, or how long to keep it, such as 90d or 12h, not %q", r.text(n)))
	}
	return History{Keep: keep}
}

// parseSpan reads a duration above zero, which may also be whole days.
func parseSpan(text string) (span time.Duration, isValid bool) {
	span, err := time.ParseDuration(text)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		span = time.Duration(count) * 24 * time.Hour
	}
	return span, err == nil && span > 0
}
