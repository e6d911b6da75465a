package script

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// This file makes the array of changes, in the child.

// An integer that a Number would round becomes a BigInt, and goes back into JSON with all its digits.
// It gets past JSON.parse as a string with a mark, which this reviver looks for.
var exactIntegers = `
	Object.defineProperty(BigInt.prototype, "toJSON", {value() { return JSON.rawJSON(String(this)) }, writable: true, configurable: true});
	(mark => function reviver(key, value) {
		const isMarked = typeof value == "string" && value.startsWith(mark);
		return isMarked ? BigInt(value.slice(mark.length)) : value;
	})("` + integerMark + `")`

var (
	integerMark = rand.Text()
	longDigits  = regexp.MustCompile(`\d{16}`)
)

func markIntegers(value []byte) (marked []byte) {
	const largestExact = 1<<53 - 1
	copied := 0
	for dec := jsonx.NewDecoder(value); ; {
		token, err := dec.ReadToken()
		if err != nil {
			return append(marked, value[copied:]...)
		}
		if token.Kind() != '0' || strings.ContainsAny(token.String(), ".eE") {
			continue
		}
		if size, _ := strconv.ParseUint(strings.TrimPrefix(token.String(), "-"), 10, 64); size > largestExact {
			end := int(dec.InputOffset())
			marked = append(marked, value[copied:end-len(token.String())]...)
			marked = jsonx.AppendQuote(marked, integerMark+token.String())
			copied = end
		}
	}
}

// As objects, changes take over ten times the memory of their JSON. Beyond this much of it, each is made when it is read.
const changesAtOnce = 16 << 20

func (g *globals) loadChanges() goja.Value {
	list := &changeList{globals: g, replaced: map[int]goja.Value{}}
	size := 0
	for part := g.ask(call{WantsChanges: true}).Body; len(part) > 0; part = g.ask(call{WantsChanges: true}).Body {
		var changes []json.RawMessage
		g.must(json.Unmarshal(part, &changes))
		list.encoded = append(list.encoded, changes...)
		size += len(part)
	}
	if size > changesAtOnce {
		return g.vm.NewDynamicArray(list)
	}
	all := make([]any, list.Len())
	for i := range all {
		all[i] = list.Get(i)
	}
	return g.vm.NewArray(all...)
}

// A changeList is a [goja.DynamicArray].
type changeList struct {
	*globals
	encoded  []json.RawMessage
	replaced map[int]goja.Value
}

func (l *changeList) Len() int { return len(l.encoded) }

func (l *changeList) Get(i int) goja.Value {
	if value, isReplaced := l.replaced[i]; isReplaced || i < 0 || i >= len(l.encoded) || l.encoded[i] == nil {
		return value
	}
	if longDigits.Match(l.encoded[i]) {
		return l.json("parse", l.vm.ToValue(string(markIntegers(l.encoded[i]))), l.reviver)
	}
	return l.json("parse", l.vm.ToValue(string(l.encoded[i])))
}

func (l *changeList) Set(i int, value goja.Value) bool {
	if i >= len(l.encoded) {
		l.SetLen(i + 1)
	}
	l.replaced[i] = value
	return true
}

func (l *changeList) SetLen(length int) bool {
	for i := length; i < len(l.encoded); i++ {
		delete(l.replaced, i)
	}
	kept := min(length, len(l.encoded))
	l.encoded = append(l.encoded[:kept], make([]json.RawMessage, length-kept)...)
	return true
}
