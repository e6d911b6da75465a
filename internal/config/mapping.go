package config

import (
	"encoding/json"
	"fmt"
	"time"
	_ "time/tzdata" // the host may have no zones
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/internal/suggest"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
)

// mapping also returns one without fields, if only the zone is set.
func (r *reader) mapping(root *node) mapping.Mapping {
	m := mapping.Mapping{Zone: r.zone(root.get("timezone"))}
	n := root.get("mapping")
	zone := m.Zone
	if !root.knows("timezone") {
		zone = time.UTC // a default that needs a zone is not at fault
	}
	lacksID := n != nil && n.get(mapping.SourceID) == nil
	var names []string
	for _, member := range r.members(n) {
		field := r.field(member)
		if isMisnamedID := lacksID && field.Hash; !isMisnamedID {
			r.checkField(member, field, zone)
		}
		m.Fields, names = append(m.Fields, field), append(names, member.key)
	}
	if lacksID {
		hint := `; add a line such as "source_id: id" that names the provider's stable, unique key`
		if nearest := suggest.Nearest(mapping.SourceID, names); nearest != "" {
			hint = fmt.Sprintf("; is %q meant to be it?", nearest)
		}
		r.lack(n, mapping.SourceID, "it has no source_id"+hint)
	}
	return m
}

// checkField checks the keys of a field against each other, if each of them could be read.
func (r *reader) checkField(n *node, field mapping.Field, zone *time.Location) {
	for _, item := range n.items {
		if item.key != "headers" && !item.isWhollyKnown() {
			return
		}
	}
	if len(n.doubted) > 0 || !n.isKnown() {
		return
	}
	if err := field.Check(zone); err != nil {
		r.add(n, err.Error())
		if url := n.get("url"); url != nil {
			url.isWrong = true // the error may be about it
		}
	}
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
	r.keys(n, "from", "first", "type", "required", "default", "blank", "split", "join", "html", "decimal",
		"day_first", "timezone", "hash", "base", "url", "headers")
	field.From = r.list(n.get("from"))
	field.Required = r.flag(n.get("required"))
	field.Hash = r.flag(n.get("hash"))
	field.URL = r.url(n.get("url")).Raw
	r.repairs(n, &field)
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

// repairs reads the keys of a field that change a value on its way in.
func (r *reader) repairs(n *node, field *mapping.Field) {
	if first := n.get("first"); !first.empty() {
		if field.From != nil {
			r.refuse(first, "it stands in place of from, so remove one of the two")
		}
		field.From = r.list(first)
		field.First = true
	}
	if split := n.get("split"); split != nil {
		if field.Split = r.text(split); field.Split == "" {
			r.fail(split, `it needs the separator in quotes, such as ","`)
		}
	}
	if html := n.get("html"); !html.empty() {
		field.Readable = r.oneOf(html, "text") == "text"
	}
	if decimal := n.get("decimal"); decimal != nil {
		if decimal.empty() {
			r.fail(decimal, `it needs "." or "," in quotes`)
		}
		field.Decimal, _ = utf8.DecodeRuneInString(r.oneOf(decimal, ".", ","))
	}
	field.Blank = r.values(n.get("blank"))
	field.Zone = r.zone(n.get("timezone"))
	field.Base = r.url(n.get("base")).Raw
}

// values reads a list of any values, or a single one.
func (r *reader) values(n *node) (values []json.RawMessage) {
	if n.empty() {
		return nil
	}
	if n.kind != listNode {
		return []json.RawMessage{r.json(n, r.text)}
	}
	for _, item := range n.items {
		values = append(values, r.json(item, r.text))
	}
	return values
}
