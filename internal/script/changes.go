package script

import (
	"encoding/json"
	"regexp"

	"github.com/dop251/goja"
)

// This file makes the array of changes, in the child.

// An integer that a Number would round becomes a BigInt, and goes back into JSON with all its digits.
const exactIntegers = `
	Object.defineProperty(BigInt.prototype, "toJSON", {value() { return JSON.rawJSON(String(this)) }, writable: true, configurable: true});
	(key, value, text) => typeof value == "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(text.source) ? BigInt(text.source) : value`

var longInteger = regexp.MustCompile(`\d{16}`)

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
	text := l.vm.ToValue(string(l.encoded[i]))
	if longInteger.Match(l.encoded[i]) {
		return l.json("parse", text, l.reviver)
	}
	return l.json("parse", text)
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
