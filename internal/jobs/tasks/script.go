package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/jobs"
)

var entryPoint = regexp.MustCompile(`\bservicetask\d*\b`)

type script struct {
	program  *goja.Program
	names    []string // that may be the entry point
	feed     string
	services map[string]remote
	timeout  time.Duration
	redact   func(string) string
}

func compile(path string) (*script, error) {
	boundMatches()
	text, err := config.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	// A source map would be read from any path that the script names.
	tree, err := parser.ParseFile(nil, path, text, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		return nil, fmt.Errorf("%s:%d: syntax error: %s", path, list[0].File.Position(list[0].Offset).Line, list[0].Message)
	} else if err != nil {
		return nil, err
	}
	s := &script{names: entryPoint.FindAllString(string(text), -1)}
	if s.names == nil {
		return nil, fmt.Errorf("%s must define function servicetask(attempt, message)", path)
	}
	s.program, err = goja.CompileAST(tree, false)
	return s, err
}

// A regular expression that backtracks cannot be interrupted. It is left behind, and gives up by itself.
var boundMatches = sync.OnceFunc(func() { regexp2.DefaultMatchTimeout = 6 * time.Minute })

func (s *script) run(ctx context.Context, attempt *jobs.Attempt, changes parts) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("the script was stopped after %s", s.timeout))
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the script engine failed: %v", cause)
			}
		}()
		done <- s.evaluate(ctx, attempt, changes)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case <-done: //nolint:errcheck // it says "interrupted", and the cause says why
	case <-time.After(time.Second):
	}
	return context.Cause(ctx)
}

// evaluate gives each attempt a new runtime, which has nothing but the language and our three names.
func (s *script) evaluate(ctx context.Context, attempt *jobs.Attempt, changes parts) error {
	vm := goja.New()
	vm.SetParserOptions(parser.WithDisableSourceMaps)
	vm.SetMaxCallStackSize(2000)
	defer context.AfterFunc(ctx, func() { vm.Interrupt(nil) })()

	err := (&host{script: s, ctx: ctx, vm: vm, attempt: attempt, changes: changes}).install()
	if err == nil {
		err = s.call(vm, attempt)
	}
	if _, deep := errors.AsType[*goja.StackOverflowError](err); deep {
		return errors.New("the script's calls nest too deep")
	} else if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		if at := thrown.Stack(); len(at) > 0 {
			attempt.Log.Debug("the script threw", "at", at[0].Position().String())
		}
		err = asError(vm, thrown.Value())
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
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

func (s *script) call(vm *goja.Runtime, attempt *jobs.Attempt) error {
	if _, err := vm.RunProgram(s.program); err != nil {
		return err
	}
	message := goja.Null()
	if attempt.Number > 1 {
		message = vm.ToValue(attempt.LastError)
	}
	for _, name := range s.names {
		if task, ok := goja.AssertFunction(vm.Get(name)); ok {
			result, err := task(goja.Undefined(), vm.ToValue(attempt.Number), message)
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
