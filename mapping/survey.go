package mapping

import (
	"bytes"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
)

// The bounds of a sample, which keep inference's memory and time flat.
const (
	sampleRows  = 2000
	sampleBytes = 4 << 20
	samplePaths = 250
	sampleDepth = 3
)

// A Survey gathers a sample of a feed's rows. The zero value is ready.
type Survey struct {
	rows, bytes int
	all         []*observed // in the order that the feed brought them
	byPath      map[string]*observed
}

// observed is what the sample holds at one path.
type observed struct {
	keys   []string
	path   string
	values [][]byte // by row; nil where blank, and for an object that was looked into
	// How many of the values that are not blank have each shape.
	objects, arrays, singles int
}

// Add takes rows from a valid page, and reports whether the sample is now full.
func (s *Survey) Add(page []byte) (full bool) {
	for _, row := range jsonx.Members(page) {
		if s.full() {
			break
		}
		s.observe(nil, "", bytes.Clone(row))
		s.rows, s.bytes = s.rows+1, s.bytes+len(row)
	}
	return s.full()
}

func (s *Survey) full() bool { return s.rows >= sampleRows || s.bytes >= sampleBytes }

func (s *Survey) observe(keys []string, prefix string, container []byte) {
	var order []string
	last := map[string][]byte{} // of a repeated key
	for key, value := range jsonx.Members(container) {
		if last[key] == nil {
			order = append(order, key)
		}
		if last[key] = value; container[0] == '[' {
			break // of a list of files, the first stands for the field
		}
	}
	for _, key := range order {
		value := last[key]
		// Keys such as _links and @context describe the API, not the record.
		if key == "" || (key[0] == '_' || key[0] == '@') && isContainer(value) {
			continue
		}
		o := s.at(keys, prefix, key)
		switch {
		case o == nil:
		case value[0] == 'n' || normalize.Blank([]byte(jsonx.String(value))):
		case value[0] == '{' && len(o.keys) < sampleDepth:
			o.objects++
			s.observe(o.keys, o.path+".", value)
		case isContainer(value):
			o.arrays++
			o.set(s.rows, value)
			if value[0] == '[' && len(o.keys) < sampleDepth && (namedLike(o.keys, imageNames) || namedLike(o.keys, fileNames)) {
				s.observe(o.keys, o.path+".", value)
			}
		default:
			o.singles++
			o.set(s.rows, value)
		}
	}
}

func (s *Survey) at(parent []string, prefix, key string) *observed {
	path := prefix + jsonx.EscapeKey(key)
	o := s.byPath[path]
	if o == nil && (len(s.all) < samplePaths || len(parent) == 0 && len(s.all) < 2*samplePaths) {
		if s.byPath == nil {
			s.byPath = map[string]*observed{}
		}
		o = &observed{keys: append(slices.Clip(parent), key), path: path}
		s.byPath[path], s.all = o, append(s.all, o)
	}
	return o
}

func (o *observed) set(row int, value []byte) {
	o.values = append(o.values, make([][]byte, row+1-len(o.values))...)
	o.values[row] = value
}

// fields returns the paths that become fields: an object stands back for its members.
func (s *Survey) fields() []*observed {
	return slices.DeleteFunc(slices.Clone(s.all), func(o *observed) bool {
		for i := range len(o.path) {
			// Where most rows have a single value, the odd object is a finding and not more fields.
			if above := s.byPath[o.path[:i]]; o.path[i] == '.' && above != nil && above.singles >= above.objects+above.arrays {
				return true
			}
		}
		return o.objects > o.singles+o.arrays
	})
}
