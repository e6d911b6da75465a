package formats

import "github.com/flyo-import/flyo-import/internal/jsonx"

const (
	outlineDepth = 10
	outlineBytes = 1 << 20 // of all its paths
)

// An outline counts the elements outside the rows by their paths, to tell where rows may be.
type outline struct {
	root *shape
	open []*shape // nil for an element that is not counted
	size int
}

// A shape stands for all elements or attributes at one path.
type shape struct {
	name, path string
	count      int
	repeats    bool // within one parent
	lastParent int  // the parent's count when this was last seen
	fields     []*shape
	byName     map[string]*shape
}

func (o *outline) start(t tag) {
	var s *shape
	switch {
	case o.root == nil:
		o.root = &shape{name: t.name, count: 1}
		s = o.root
	case len(o.open) <= outlineDepth:
		s = o.count(o.open[len(o.open)-1], t.name)
	}
	o.open = append(o.open, s)
	for _, a := range t.attributes {
		o.count(s, a.name)
	}
}

func (o *outline) end() { o.open = o.open[:len(o.open)-1] }

func (o *outline) count(parent *shape, name string) *shape {
	if parent == nil {
		return nil
	}
	s := parent.byName[name]
	if s == nil && o.size > outlineBytes {
		return nil
	}
	if s == nil {
		s = parent.add(name)
		o.size += len(s.path)
	}
	s.count++
	s.repeats = s.repeats || s.lastParent == parent.count
	s.lastParent = parent.count
	return s
}

func (s *shape) add(name string) *shape {
	field := &shape{name: name, path: jsonx.EscapeKey(name)}
	if s.path != "" {
		field.path = s.path + "." + field.path
	}
	if s.byName == nil {
		s.byName = map[string]*shape{}
	}
	s.byName[name] = field
	s.fields = append(s.fields, field)
	return field
}

func isAttribute(name string) bool { return name[0] == '@' }
