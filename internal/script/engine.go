package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"regexp"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/flyo-import/flyo-import/internal/child"
)

// This file is what runs in the child process.

// Child must be passed to [child.Main] by a binary that runs scripts.
var Child = child.Kind{Name: "script", Prepare: prepare}

// A script's error, or a line of its log, is cut to so many bytes.
const longestText = 16 << 10

func cut(text string) string { return text[:min(len(text), longestText)] }

// prepare lets the script go on with each answer, until its next call.
func prepare(setup []byte) (func([]byte) []byte, error) {
	var script source
	var last answer
	err := json.Unmarshal(setup, &script)
	next, _ := iter.Pull(func(yield func(call) bool) {
		var end call
		if err := evaluate(script, last.Start, func(c call) answer { yield(c); return last }); err != nil {
			end.Failure = new(cut(err.Error()))
		}
		yield(end)
	})
	return func(encoded []byte) []byte {
		last = answer{}
		_ = json.Unmarshal(encoded, &last) // our own program wrote it
		c, _ := next()
		encoded, _ = json.Marshal(c)
		return encoded
	}, err
}

var entryPoint = regexp.MustCompile(`\bservicetask\d*\b`)

func compile(script source) (*goja.Program, error) {
	// A source map would be read from any path that the script names.
	tree, err := parser.ParseFile(nil, script.Path, script.Text, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		return nil, fmt.Errorf("%s:%d: syntax error: %s", script.Path, list[0].File.Position(list[0].Offset).Line, list[0].Message)
	} else if err != nil {
		return nil, err
	}
	if !entryPoint.MatchString(script.Text) {
		return nil, fmt.Errorf("%s must define function servicetask(attempt, message)", script.Path)
	}
	return goja.CompileAST(tree, false)
}

// evaluate only compiles the script if there is no start. Its runtime has nothing but the language and our three names.
func evaluate(script source, start *Start, ask func(call) answer) error {
	program, err := compile(script)
	if err != nil || start == nil {
		return err
	}
	vm := goja.New()
	vm.SetParserOptions(parser.WithDisableSourceMaps)
	vm.SetMaxCallStackSize(2000)
	if err = (&globals{vm: vm, start: *start, ask: ask}).install(); err == nil {
		_, err = vm.RunProgram(program)
	}
	if err == nil {
		err = callTask(vm, entryPoint.FindAllString(script.Text, -1), start)
	}
	if _, deep := errors.AsType[*goja.StackOverflowError](err); deep {
		return errors.New("the script's calls nest too deep")
	}
	thrown, hasThrown := errors.AsType[*goja.Exception](err)
	if !hasThrown {
		return err
	}
	if at := thrown.Stack(); len(at) > 0 {
		ask(call{Log: &logLine{slog.LevelDebug, "the script threw at " + at[0].Position().String()}})
	}
	return asError(vm, thrown.Value())
}

// asError gives the text that the next attempt is told. A toString of the
// script's own may throw or loop, so it is called as any of its code is.
func asError(vm *goja.Runtime, thrown goja.Value) error {
	toString, _ := goja.AssertFunction(vm.ToValue(func(value goja.Value) string { return value.String() }))
	text, err := toString(goja.Undefined(), thrown)
	if err != nil {
		return errors.New("the script threw something that has no text")
	}
	return errors.New(text.String())
}

// callTask calls the first of the names that is a function.
func callTask(vm *goja.Runtime, names []string, start *Start) error {
	message := goja.Null()
	if start.Attempt > 1 {
		message = vm.ToValue(start.LastError)
	}
	for _, name := range names {
		if task, ok := goja.AssertFunction(vm.Get(name)); ok {
			result, err := task(goja.Undefined(), vm.ToValue(start.Attempt), message)
			if err != nil {
				return err
			}
			return settled(vm, result)
		}
	}
	return errors.New("the script defines no function servicetask")
}

// settled finds the throw of an async function.
func settled(vm *goja.Runtime, result goja.Value) error {
	if result.ExportType() != reflect.TypeFor[*goja.Promise]() {
		return nil
	}
	switch promise, _ := result.Export().(*goja.Promise); promise.State() {
	case goja.PromiseStateRejected:
		return asError(vm, promise.Result())
	case goja.PromiseStatePending:
		return errors.New("the script returned a promise that nothing will settle")
	default:
		return nil
	}
}
