package formats

import (
	"cmp"
	"encoding/xml"
	"strings"
)

// A tag is the start of an element, with the names that paths use.
type tag struct {
	name       string // has its prefix only if the parent is in another namespace
	local      string
	attributes []attribute
	isNil      bool
	line       int
}

type attribute struct {
	name  string // starts with @
	value string
}

// textKey holds the text of an element that became an object.
const textKey = "#text"

const schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

// namespaces knows what each prefix stands for. The empty prefix is the default namespace.
type namespaces struct {
	byPrefix map[string]string
	shadowed []binding // what each declaration in force has replaced
}

type binding struct{ prefix, namespace string }

func newNamespaces() namespaces {
	return namespaces{byPrefix: map[string]string{"xsi": schemaInstance}}
}

// resolve takes a prefix that was never declared for a namespace of its own.
func (n *namespaces) resolve(prefix string) string { return cmp.Or(n.byPrefix[prefix], prefix) }

func (n *namespaces) declare(attributes []xml.Attr) {
	for _, a := range attributes {
		if prefix, declares := declaredPrefix(a.Name); declares {
			n.shadowed = append(n.shadowed, binding{prefix, n.byPrefix[prefix]})
			n.byPrefix[prefix] = a.Value
		}
	}
}

// restore undoes all declarations but the first ones.
func (n *namespaces) restore(kept int) {
	for _, old := range n.shadowed[kept:] {
		if old.namespace == "" {
			delete(n.byPrefix, old.prefix)
		} else {
			n.byPrefix[old.prefix] = old.namespace
		}
	}
	n.shadowed = n.shadowed[:kept]
}

// attributes returns those that are data, and whether xsi:nil is set.
func (n *namespaces) attributes(raw []xml.Attr) (data []attribute, isNil bool) {
	for _, a := range raw {
		value := strings.Trim(a.Value, xmlSpace)
		_, declares := declaredPrefix(a.Name)
		switch {
		case declares:
		case a.Name.Local == "nil" && a.Name.Space != "" && n.resolve(a.Name.Space) == schemaInstance:
			isNil = value == "true" || value == "1"
		default:
			data = append(data, attribute{"@" + written(a.Name), value})
		}
	}
	return data, isNil
}

func declaredPrefix(name xml.Name) (prefix string, declares bool) {
	if name.Space == "xmlns" {
		return name.Local, true
	}
	return "", name == xml.Name{Local: "xmlns"}
}

// repeatedAttribute returns the name of one that a tag has twice, or nothing.
func repeatedAttribute(attributes []xml.Attr) string {
	if len(attributes) < 2 {
		return ""
	}
	seen := map[xml.Name]bool{}
	for _, a := range attributes {
		if seen[a.Name] {
			return written(a.Name)
		}
		seen[a.Name] = true
	}
	return ""
}

// written returns a raw name as the document spells it.
func written(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
