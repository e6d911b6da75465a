package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/suggest"
)

// A host is all that one attempt of a script can reach.
type host struct {
	*script
	ctx     context.Context
	vm      *goja.Runtime
	attempt *jobs.Attempt
	changes parts
	loaded  goja.Value // the changes, once they were asked for
}

func (h *host) install() error {
	log, manager := h.vm.NewObject(), h.vm.NewObject()
	errs := []error{h.vm.Set("log", log), h.vm.Set("getValue", h.getValue), h.vm.Set("ServiceManager", manager), manager.Set("getService", h.getService)}
	for name, level := range map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError} {
		errs = append(errs, log.Set(name, func(words ...string) { h.attempt.Log.Log(h.ctx, level, h.redact(strings.Join(words, " "))) }))
	}
	return errors.Join(errs...)
}

// must throws an ordinary Error. A Go error would show the script its fields.
func (h *host) must(err error) {
	if err != nil {
		thrown, _ := h.vm.New(h.vm.Get("Error"), h.vm.ToValue(h.redact(err.Error())))
		panic(thrown)
	}
}

func (h *host) json(method string, value goja.Value) goja.Value {
	call, ok := goja.AssertFunction(h.vm.Get("JSON").ToObject(h.vm).Get(method))
	if !ok {
		h.must(errors.New("the script has replaced JSON." + method))
	}
	result, err := call(goja.Undefined(), value)
	if err != nil {
		panic(err) // goja throws it on
	}
	return result
}

func (h *host) getValue(name string) goja.Value {
	switch {
	case name == "feed":
		return h.vm.ToValue(h.feed)
	case name == "run":
		return h.vm.ToValue(h.attempt.Run)
	case name == "event":
		return h.vm.ToValue(cmp.Or(h.attempt.Event, string(config.Changes)))
	case name == "error" && h.attempt.Cause != "":
		return h.vm.ToValue(h.attempt.Cause)
	case name != "changes":
		return goja.Null()
	case h.loaded == nil:
		var all []string
		h.must(h.changes(0, func(part []byte) error {
			all = append(all, string(part[1:len(part)-1]))
			return nil
		}))
		h.loaded = h.json("parse", h.vm.ToValue("["+strings.Join(all, ",")+"]"))
	}
	return h.loaded
}

func (h *host) getService(name string) *goja.Object {
	service, ok := h.services[name]
	if !ok {
		h.must(fmt.Errorf("the config has no service %q%s", name, suggest.DidYouMean(name, slices.Sorted(maps.Keys(h.services)))))
	}
	object := h.vm.NewObject()
	h.must(object.Set("request", func(method, path string, body goja.Value) *goja.Object { return h.request(service, method, path, body) }))
	return object
}

func (h *host) request(service remote, method, path string, body goja.Value) *goja.Object {
	// A path is added to the service's URL, and to its query.
	base := *service.url
	base.RawQuery = ""
	if !strings.Contains(strings.SplitN(path, "?", 2)[0], "://") && !strings.HasPrefix(path, "//") && path != "" {
		path = strings.TrimSuffix(base.String(), "/") + "/" + strings.TrimPrefix(path, "/")
	}
	target, err := httpx.Resolve(&base, path)
	if err != nil || !httpx.SameOrigin(target, service.url) {
		h.must(errors.New("the path must stay on the service's origin"))
	}
	target.RawQuery = strings.Trim(service.url.RawQuery+"&"+target.RawQuery, "&")

	var payload []byte
	switch {
	case body == nil || goja.IsUndefined(body) || goja.IsNull(body):
	case goja.IsString(body):
		payload = []byte(body.String())
	default:
		payload = []byte(h.json("stringify", body).String())
	}
	request := httpx.JSON(strings.ToUpper(method), target, payload)
	request.Raw = true
	reply, err := service.client.Call(h.ctx, request)
	h.must(err)
	result := h.vm.NewObject()
	h.must(errors.Join(result.Set("status", reply.Status), result.Set("body", string(reply.Body))))
	return result
}
