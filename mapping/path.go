package mapping

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// splitPath is the inverse of joining [jsonx.EscapeKey]'s results with dots.
func splitPath(path string) ([]string, error) {
	var keys []string
	var key strings.Builder
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case c == '\\' && i+1 < len(path) && (path[i+1] == '.' || path[i+1] == '\\'):
			i++
			key.WriteByte(path[i])
		case c == '.':
			keys = append(keys, key.String())
			key.Reset()
		default:
			key.WriteByte(c)
		}
	}
	if keys = append(keys, key.String()); slices.Contains(keys, "") {
		return nil, fmt.Errorf(`the path %q has an empty step; write \. for a dot that is part of a key`, path)
	}
	return keys, nil
}

// A node is one step in the tree of all mapped paths. The root stands for the row.
type node struct {
	slot     int // where a row's scan notes this value
	key      string
	quoted   string // the key as JSON most likely spells it
	index    int    // the key as an array index, or -1
	children []*node
	byQuoted map[string]*node // set when there are too many children to try in turn
}

type tree struct {
	root  node
	slots int
}

// add enters a path and returns the nodes of its first and its last step.
func (t *tree) add(keys []string) (top, leaf *node) {
	leaf = &t.root
	for _, key := range keys {
		parent := leaf
		if leaf = parent.child(jsonx.Quote(key)); leaf == nil {
			leaf = &node{slot: t.slots, key: key, quoted: string(jsonx.Quote(key)), index: -1}
			if i, err := strconv.Atoi(key); err == nil && strconv.Itoa(i) == key {
				leaf.index = i
			}
			t.slots++
			parent.adopt(leaf)
		}
		if top == nil {
			top = leaf
		}
	}
	return top, leaf
}

func (n *node) adopt(child *node) {
	n.children = append(n.children, child)
	if len(n.children) > 16 {
		if n.byQuoted == nil {
			n.byQuoted = map[string]*node{}
		}
		for _, c := range n.children[len(n.byQuoted):] {
			n.byQuoted[c.quoted] = c
		}
	}
}

func (n *node) child(quoted []byte) *node {
	if n.byQuoted != nil {
		return n.byQuoted[string(quoted)]
	}
	for _, c := range n.children {
		if c.quoted == string(quoted) {
			return c
		}
	}
	return nil
}

func (n *node) element(index int) *node {
	for _, c := range n.children {
		if c.index == index {
			return c
		}
	}
	return nil
}
