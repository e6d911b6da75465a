package mapping

import (
	"bytes"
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
	index    int // the key as an array index, or -1
	children []*node
	byKey    map[string]*node
	// Rows nearly always have the keys of the row before, in the same order.
	recent  []recentKey
	scratch []byte
}

type recentKey struct {
	token []byte // as in the page, with the comma and spaces before it
	child *node  // nil if no path leads through it
}

const maxRecent = 256

type tree struct {
	root  node
	slots int
}

// add enters a path and returns the nodes of its first and its last step.
func (t *tree) add(keys []string) (top, leaf *node) {
	leaf = &t.root
	for _, key := range keys {
		parent := leaf
		if leaf = parent.byKey[key]; leaf == nil {
			leaf = &node{slot: t.slots, key: key, index: -1}
			if i, err := strconv.Atoi(key); err == nil && strconv.Itoa(i) == key {
				leaf.index = i
			}
			t.slots++
			if parent.byKey == nil {
				parent.byKey = map[string]*node{}
			}
			parent.children, parent.byKey[key] = append(parent.children, leaf), leaf
		}
		if top == nil {
			top = leaf
		}
	}
	return top, leaf
}

// member looks up the i-th key of an object, and remembers it for the next one.
func (n *node) member(i int, token []byte) *node {
	child := n.byKey[string(jsonx.Text(token[bytes.IndexByte(token, '"'):], &n.scratch))]
	if i < maxRecent {
		if i == len(n.recent) {
			n.recent = append(n.recent, recentKey{})
		}
		n.recent[i] = recentKey{append(n.recent[i].token[:0], token...), child}
	}
	return child
}

func (n *node) element(index int) *node {
	for _, c := range n.children {
		if c.index == index {
			return c
		}
	}
	return nil
}
