package jsonx

import (
	"strings"
)

// At returns the value at a dotted path, or nil.
func At(value []byte, path string) (found []byte) {
	for name, member := range Members(value) {
		if step := EscapeKey(name); step == path {
			found = member
		} else if rest, ok := strings.CutPrefix(path, step+"."); ok {
			found = At(member, rest)
		}
	}
	return found
}
