package script

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/flyo-import/flyo-import/internal/suggest"
)

// The parent holds a request's body, and has no limit of its own.
const largestBody = 64 << 20

// globals are the names that a script sees, in the child.
type globals struct {
	vm      *goja.Runtime
	start   Start
	ask     func(call) answer
	reviver goja.Value // for JSON.parse
	changes goja.Value // once they were asked for
}

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

func (g *globals) install() (err error) {
	g.reviver, err = g.vm.RunString(exactIntegers)
	log, manager := g.vm.NewObject(), g.vm.NewObject()
	errs := []error{
		err, g.vm.Set("log", log), g.vm.Set("getValue", g.getValue), g.vm.Set("ServiceManager", manager), manager.Set("getService", g.getService),
	}
	for name, level := range logLevels {
		errs = append(errs, log.Set(name, func(words ...string) { g.ask(call{Log: &logLine{level, cut(strings.Join(words, " "))}}) }))
	}
	return errors.Join(errs...)
}

// must throws an ordinary Error. A Go error would show the script its fields.
func (g *globals) must(err error) {
	if err != nil {
		thrown, _ := g.vm.New(g.vm.Get("Error"), g.vm.ToValue(err.Error()))
		panic(thrown)
	}
}

func (g *globals) json(method string, arguments ...goja.Value) goja.Value {
	function, ok := goja.AssertFunction(g.vm.Get("JSON").ToObject(g.vm).Get(method))
	if !ok {
		g.must(errors.New("the script has replaced JSON." + method))
	}
	result, err := function(goja.Undefined(), arguments...)
	if err != nil {
		panic(err) // goja throws it on
	}
	return result
}

func (g *globals) getValue(name string) goja.Value {
	switch {
	case name == "feed":
		return g.vm.ToValue(g.start.Feed)
	case name == "run":
		return g.vm.ToValue(g.start.Run)
	case name == "event":
		return g.vm.ToValue(g.start.Event)
	case name == "error" && g.start.Cause != "":
		return g.vm.ToValue(g.start.Cause)
	case name != "changes":
		return goja.Null()
	case g.changes == nil:
		g.changes = g.loadChanges()
	}
	return g.changes
}

func (g *globals) getService(name string) *goja.Object {
	if !slices.Contains(g.start.Services, name) {
		g.must(fmt.Errorf("the config has no service %q%s", cut(name), suggest.DidYouMean(cut(name), g.start.Services)))
	}
	service := g.vm.NewObject()
	g.must(service.Set("request", func(method, path string, body goja.Value) *goja.Object {
		return g.request(Request{Service: name, Method: method, Path: path}, body)
	}))
	return service
}

func (g *globals) request(r Request, body goja.Value) *goja.Object {
	switch {
	case body == nil || goja.IsUndefined(body) || goja.IsNull(body):
	case goja.IsString(body):
		r.Body = []byte(body.String())
	default:
		r.Body = []byte(g.json("stringify", body).String())
	}
	if len(r.Method)+len(r.Path)+len(r.Body) > largestBody {
		g.must(fmt.Errorf("a request may have %d MiB at most", largestBody>>20))
	}
	reply := g.ask(call{Request: &r})
	if reply.Failure != "" {
		g.must(errors.New(reply.Failure))
	}
	result := g.vm.NewObject()
	g.must(errors.Join(result.Set("status", reply.Status), result.Set("body", string(reply.Body))))
	return result
}
