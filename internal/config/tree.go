package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// A node is a YAML value with its place. Scalars keep the text that was typed,
// so that a header value 1.10 or a key 007 is not turned into a number first.
type node struct {
	kind    kind
	line    int
	column  int
	path    string // as in mapping.title.type
	key     string
	text    string  // of a scalar
	quoted  bool    // the scalar is a string whatever it looks like
	isBlock bool    // the scalar stands below | or >
	items   []*node // of a list, or the members of a map in their order

	// A reader sets these, so that one slip gives one error.
	isWrong  bool
	hasUnset bool     // a variable in the scalar is not set
	doubted  []string // the keys of the map that are misspelt, missing or part of an error
}

type kind uint8

const (
	nullNode kind = iota
	scalarNode
	listNode
	mapNode
)

// get returns a map's member, or nil.
func (n *node) get(key string) *node {
	if n == nil || n.kind != mapNode {
		return nil
	}
	if i := slices.IndexFunc(n.items, func(item *node) bool { return item.key == key }); i >= 0 {
		return n.items[i]
	}
	return nil
}

func (n *node) empty() bool { return n == nil || n.kind == nullNode }

// elements returns the items of a list, or else the value itself.
func (n *node) elements() []*node {
	switch {
	case n.empty():
		return nil
	case n.kind == listNode:
		return n.items
	}
	return []*node{n}
}

// A lineError has the line of the config that it is about.
type lineError struct {
	line int
	text string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.text) }

func parseTree(text string) (*node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkNesting(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line := syntax.GetToken().Position.Line
		return nil, &lineError{line, "not valid YAML: " + syntax.GetMessage() + syntaxHint(text, line)}
	} else if err != nil {
		return nil, &lineError{1, "not valid YAML: " + err.Error()}
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool { return doc.Body == nil || doc.Body.Type() == ast.DirectiveType })
	switch len(docs) {
	case 0:
		return &node{line: 1}, nil
	case 1:
		return (&treeBuilder{anchors: map[string]ast.Node{}}).build(docs[0].Body, "")
	}
	return nil, &lineError{docs[1].Body.GetToken().Position.Line, "a second YAML document; one file describes one feed"}
}

// syntaxHint names the usual slips on or just before the line where the parser gave up.
func syntaxHint(text string, line int) string {
	lines := strings.Split(text, "\n")
	for _, suspect := range lines[min(max(line-2, 0), len(lines)):min(line, len(lines))] {
		switch indent := suspect[:len(suspect)-len(strings.TrimLeft(suspect, " \t\u00a0"))]; {
		case strings.Contains(indent, "\t"):
			return "; indent with spaces, not tabs"
		case strings.Contains(suspect, "\u00a0"):
			return "; the line has a no-break space, which YAML does not count as a space"
		case strings.Contains(suspect, "${") && strings.ContainsAny(strings.ReplaceAll(suspect, "${", ""), "{["):
			return `; inside { } or [ ], put a value with ${NAME} in quotes`
		}
	}
	return ""
}

type treeBuilder struct {
	anchors             map[string]ast.Node
	nodes, bytes, depth int
}

func (b *treeBuilder) build(from ast.Node, path string) (*node, error) {
	n := &node{kind: scalarNode, line: from.GetToken().Position.Line, column: from.GetToken().Position.Column, path: path}
	if from.Type() == ast.SequenceType || from.Type() == ast.MappingType {
		b.depth++
		defer func() { b.depth-- }()
	}
	if err := b.count(from, n); err != nil {
		return nil, err
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		defer func() { b.anchors[from.Name.String()] = from.Value }()
		return b.build(from.Value, path)
	case *ast.AliasNode:
		if target := b.anchors[from.Value.String()]; target != nil {
			return b.build(target, path)
		}
		return nil, &lineError{n.line, "an alias without an anchor; put a value that starts with * in quotes"}
	case *ast.TagNode:
		if from.Start.Value != "!!str" {
			return nil, &lineError{n.line, "the tag " + from.Start.Value + " means nothing here; put a value that starts with ! in quotes"}
		}
		n.text, n.quoted = from.Value.GetToken().Value, true
	case *ast.NullNode:
		n.kind = nullNode
	case *ast.StringNode:
		n.text, n.quoted = from.Value, from.Token.Type != token.StringType // a number too long for the parser comes as a string
	case *ast.LiteralNode:
		n.text, n.quoted = from.Value.Value, true
		n.isBlock = true
	case *ast.SequenceNode:
		n.kind = listNode
		for i, value := range from.Values {
			item, err := b.build(value, fmt.Sprintf("%s[%d]", path, i))
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.MappingNode:
		n.kind = mapNode
		return n, b.members(n, from.Values)
	default:
		n.text = from.GetToken().Value
	}
	return n, nil
}

// count adds a value to the size that the config has with its aliases expanded.
func (b *treeBuilder) count(from ast.Node, n *node) error {
	b.nodes++
	b.bytes += len(from.GetToken().Value)
	if block, isBlock := from.(*ast.LiteralNode); isBlock {
		b.bytes += len(block.Value.Value)
	}
	switch {
	case b.depth > maxDepth:
		return &lineError{n.line, tooDeep}
	case b.bytes > maxBytes:
		return &lineError{n.line, tooLarge + " once its aliases are expanded"}
	case b.nodes > 100_000:
		return &lineError{n.line, "the config has over 100,000 values once its aliases are expanded"}
	case len(n.path) > maxPathLength:
		return &lineError{n.line, "the keys that lead to this value have over 2 KiB"}
	}
	return nil
}

func (b *treeBuilder) members(n *node, pairs []*ast.MappingValueNode) error {
	var merged []*node
	lines := map[string]int{} // of the keys that are set
	for _, pair := range pairs {
		key := pair.Key.GetToken().Value
		b.bytes += len(key)
		if pair.Key.IsMergeKey() {
			base, err := b.build(pair.Value, n.path)
			if err != nil {
				return err
			} else if base.kind != mapNode {
				return &lineError{pair.Key.GetToken().Position.Line, "<< takes one map"}
			}
			merged = append(merged, base.items...)
			continue
		}
		member, err := b.build(pair.Value, strings.TrimPrefix(n.path+"."+key, "."))
		if err != nil {
			return err
		}
		member.key, member.line = key, pair.Key.GetToken().Position.Line
		member.column = pair.Key.GetToken().Position.Column
		if earlier, isSet := lines[key]; isSet {
			return &lineError{member.line, fmt.Sprintf("%s is already set on line %d", member.path, earlier)}
		}
		lines[key] = member.line
		n.items = append(n.items, member)
	}
	for _, member := range merged {
		if _, isSet := lines[member.key]; !isSet {
			lines[member.key] = member.line
			n.items = append(n.items, member)
		}
	}
	return nil
}
