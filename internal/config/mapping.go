package config

import (
	"fmt"
	"time"
	_ "time/tzdata" // the host may have no zones

	"github.com/flyo-import/flyo-import/internal/suggest"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

// mapping also returns one without fields, if only the zone is set.
func (r *reader) mapping(root *node) mapping.Mapping {
	m := mapping.Mapping{Zone: r.zone(root.get("timezone"))}
	n := root.get("mapping")
	var names []string
	for _, member := range r.members(n) {
		field := r.field(member)
		r.check(member, field.Check(m.Zone))
		m.Fields, names = append(m.Fields, field), append(names, member.key)
	}
	if n != nil && n.get(mapping.SourceID) == nil {
		hint := `; add a line such as "source_id: id" that names the provider's stable, unique key`
		if nearest := suggest.Nearest(mapping.SourceID, names); nearest != "" {
			hint = fmt.Sprintf("; is %q meant to be it?", nearest)
		}
		r.fail(n, "it has no source_id"+hint)
	}
	return m
}

func (r *reader) zone(n *node) *time.Location {
	name := r.text(n)
	if name == "" {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		r.fail(n, fmt.Sprintf("unknown time zone %q; use a name such as Europe/Zurich or UTC", name))
	}
	return zone
}

func (r *reader) field(n *node) mapping.Field {
	field := mapping.Field{Name: n.key}
	if n.kind != mapNode {
		field.From = r.list(n)
		return field
	}
	r.keys(n, "from", "type", "required", "default", "join", "day_first", "hash", "url", "headers")
	field.URL = r.url(n.get("url")).Raw
	field.From, field.Required, field.Hash = r.list(n.get("from")), r.flag(n.get("required")), r.flag(n.get("hash"))
	if given := n.get("type"); !given.empty() {
		var err error
		field.Type, err = normalize.ParseType(r.text(given))
		r.check(given, err)
	}
	if given := n.get("default"); !given.empty() {
		field.Default = r.json(given, r.text)
	}
	if given := n.get("join"); !given.empty() {
		field.Join = new(r.text(given))
	}
	if given := n.get("day_first"); !given.empty() {
		field.DayFirst = new(r.flag(given))
	}
	return field
}
