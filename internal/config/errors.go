package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/suggest"
)

// A mistake is one error in the file.
type mistake struct {
	line, column int
	problem      string // without the path, so that it is the same for every alias of a value
	message      string
}

func mistakeAt(n *node, problem string) mistake {
	return mistake{line: n.line, column: n.column, problem: problem, message: strings.TrimPrefix(n.path+": ", ": ") + problem}
}

// join returns each mistake once, in the order of the lines, or nil.
func join(path string, mistakes []mistake) error {
	slices.SortStableFunc(mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	seen := map[mistake]bool{}
	for _, m := range mistakes {
		origin := mistake{line: m.line, column: m.column, problem: m.problem}
		wording := mistake{line: m.line, message: m.message}
		if !seen[origin] && !seen[wording] {
			errs = append(errs, fmt.Errorf("%s:%w", path, &lineError{m.line, m.message}))
		}
		seen[origin] = true
		seen[wording] = true
	}
	return errors.Join(errs...)
}

// add records an error, whatever else is wrong with n.
func (r *reader) add(n *node, problem string) {
	r.mistakes = append(r.mistakes, mistakeAt(n, problem))
}

// fail records an error in the value of n, unless that value is wrong already or has an unset variable.
func (r *reader) fail(n *node, problem string) {
	if n.isKnown() {
		r.refuse(n, problem)
	}
}

// refuse records an error that does not depend on the variables in n, unless n is wrong already.
func (r *reader) refuse(n *node, problem string) {
	if n != nil && !n.isWrong {
		r.add(n, problem)
		n.isWrong = true
	}
}

func (r *reader) check(n *node, err error) {
	if err != nil {
		r.fail(n, err.Error())
	}
}

// lack records that n has no value for a key, unless another error explains that.
func (r *reader) lack(n *node, key, problem string) {
	if n != nil && n.knows(key) {
		r.add(n, problem)
		n.doubt(key)
	}
}

// unknownKey records a member of n whose key is not valid, and doubts the keys that it may stand for.
func (r *reader) unknownKey(n, member *node, valid []string) {
	problem := fmt.Sprintf("unknown key %q", member.key)
	message := problem
	if n.path != "" {
		message += " in " + n.path
	}
	message += suggest.OneOf(member.key, valid)
	r.mistakes = append(r.mistakes, mistake{line: member.line, column: member.column, problem: problem, message: message})

	absent := slices.DeleteFunc(slices.Clone(valid), func(key string) bool { return n.get(key) != nil })
	if meant := suggest.Nearest(member.key, valid); slices.Contains(absent, meant) {
		n.doubt(meant)
	} else {
		n.doubt(absent...)
	}
}

// doubt keeps the checks that depend on these keys of n from running.
func (n *node) doubt(keys ...string) { n.doubted = append(n.doubted, keys...) }

// isKnown reports whether n, as far as it has been read, has neither an error nor an unset variable.
func (n *node) isKnown() bool { return n == nil || !n.isWrong && !n.hasUnset }

// knows reports whether a check can rely on the values of these keys of n, or on their absence.
func (n *node) knows(keys ...string) bool {
	if n == nil {
		return true
	}
	for _, key := range keys {
		if slices.Contains(n.doubted, key) || !n.get(key).isKnown() {
			return false
		}
	}
	return n.isKnown()
}

// isWhollyKnown is isKnown for n and everything in it.
func (n *node) isWhollyKnown() bool {
	if n == nil {
		return true
	}
	for _, item := range n.items {
		if !item.isWhollyKnown() {
			return false
		}
	}
	return n.isKnown() && len(n.doubted) == 0
}
