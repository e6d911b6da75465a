package config

import (
	"errors"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jq"
)

// Reshape is what happens to a source row before it is mapped.
type Reshape struct {
	Lookups     []importer.Lookup
	Credentials []httpx.Credential // of the lookups
	Transform   importer.Transform // may be nil
}

func (r *reader) reshape(root *node) Reshape {
	var reshape Reshape
	for _, n := range r.members(root.get("lookups")) {
		r.keys(n, "url", "headers")
		credential := r.remote(n)
		if strings.Count(credential.URL, "{{") != strings.Count(credential.URL, "}}") {
			r.fail(n.get("url"), "a value of the row stands between {{ and }}, as in {{place_id}}")
		}
		lookup := importer.Lookup{Name: n.key, URL: credential.URL}
		credential.Field = lookup.Scope()
		reshape.Lookups = append(reshape.Lookups, lookup)
		reshape.Credentials = append(reshape.Credentials, credential)
	}
	if n := root.get("transform"); !n.empty() {
		reshape.Transform = r.transform(n)
	}
	takesPushedRows := root.get("flowlyze") != nil || root.get("datahub") != nil
	for _, key := range []string{"lookups", "transform"} {
		if n := root.get(key); !n.empty() && takesPushedRows {
			r.refuse(n, "a feed that takes pushed rows cannot have it, since each sender gets one answer for each row")
		}
	}
	return reshape
}

func (r *reader) transform(n *node) importer.Transform {
	if n.kind != scalarNode {
		r.fail(n, "expected a jq program; put one that starts with { or [ in single quotes")
		return nil
	}
	text := r.text(n)
	if !n.isKnown() {
		return nil
	}
	program, err := jq.Parse(text)
	if fault, ok := errors.AsType[*jq.SyntaxError](err); ok {
		at := &node{line: n.line, path: n.path}
		if n.isBlock {
			at.line += fault.Line
		}
		r.add(at, "not a valid jq program: "+fault.Message)
		return nil
	}
	return program
}
