package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/suggest"
)

const maxScriptTime = 5 * time.Minute

// An Event starts the tasks that name it.
type Event string

// A failure is when a feed turns failing or stale, and a recovery is when it turns back.
const (
	Changes  Event = "changes"
	Failure  Event = "failure"
	Recovery Event = "recovery"
)

// Tasks are what follows an event.
type Tasks struct {
	List     []Task
	Services map[string]httpx.Credential // for scripts
}

// A Task has either a Webhook or a Script.
type Task struct {
	Name          string
	When          []Event
	Webhook       httpx.Credential
	Script        string // a path
	Timeout       time.Duration
	Immediate     bool
	Follows       bool // another task names it, and only that starts it
	Attempts      int
	RetryDelay    time.Duration
	Message       string
	Then, OnError string
}

// Find returns a task by its name, or nil.
func (t Tasks) Find(name string) *Task {
	if i := slices.IndexFunc(t.List, func(task Task) bool { return task.Name == name }); i >= 0 {
		return &t.List[i]
	}
	return nil
}

func (r *reader) tasks(root *node, beside func(string) string) Tasks {
	tasks := Tasks{Services: map[string]httpx.Credential{}}
	for _, n := range r.members(root.get("services")) {
		r.keys(n, "url", "headers")
		tasks.Services[n.key] = r.remote(n)
	}
	list := root.get("tasks")
	if list.empty() {
		return tasks
	} else if list.kind != listNode {
		r.fail(list, `expected a list, each task starting with "- name: …"`)
		return tasks
	}
	for _, n := range list.items {
		task := r.task(n)
		if task.Script = beside(task.Script); tasks.Find(task.Name) != nil {
			r.fail(n, fmt.Sprintf("there is already a task named %q", task.Name))
		}
		tasks.List = append(tasks.List, task)
	}
	for i, n := range list.items {
		r.follow(tasks, tasks.List[i], n.get("then"))
		r.follow(tasks, tasks.List[i], n.get("on_error"))
	}
	for i, n := range list.items {
		if tasks.List[i].Follows && !n.get("when").empty() {
			r.fail(n.get("when"), "this task follows another, and only that starts it")
		}
	}
	return tasks
}

func (r *reader) task(n *node) Task {
	r.keys(n, "name", "when", "webhook", "script", "timeout", "mode", "attempts", "retry_delay", "message", "then", "on_error")
	task := Task{
		Name: r.need(n, "name", r.text), Script: r.text(n.get("script")), Timeout: r.duration(n.get("timeout"), maxScriptTime),
		Immediate: r.oneOf(n.get("mode"), "automated", "immediate") == "immediate",
		Attempts:  r.number(n.get("attempts"), 3, 1, 20), RetryDelay: r.duration(n.get("retry_delay"), 30*time.Second),
		Message: r.text(n.get("message")), Then: r.text(n.get("then")), OnError: r.text(n.get("on_error")),
	}
	task.When = r.events(n.get("when"))
	switch hook := n.get("webhook"); {
	case task.Immediate && !slices.Equal(task.When, []Event{Changes}):
		r.fail(n.get("when"), "an immediate task runs inside an import, so only changes can start it")
	case strings.HasPrefix(task.Name, "flyo:"):
		r.fail(n, "names that start with flyo: are for the built-in jobs")
	case hook.empty() == (task.Script == ""):
		r.fail(n, "a task has either a webhook or a script")
	case task.Timeout > maxScriptTime || !hook.empty() && !n.get("timeout").empty():
		r.fail(n.get("timeout"), "it is for scripts, and 5m at most; a webhook has --timeout")
	case task.Immediate && task.OnError != "":
		r.fail(n.get("on_error"), "an immediate task has no error path: its failure cancels the import")
	case !hook.empty():
		r.keys(hook, "url", "headers")
		task.Webhook = r.remote(hook)
		if u, err := httpx.Parse(task.Webhook.URL); err == nil { // the path of a webhook is often its password
			task.Webhook.Masked = u.Scheme + "://" + u.Host + "/" + httpx.Mask
			r.secrets = append(r.secrets, strings.TrimPrefix(u.RequestURI(), "/"))
		}
	}
	return task
}

func (r *reader) events(n *node) (events []Event) {
	if n.empty() {
		return []Event{Changes}
	}
	valid := []string{string(Changes), string(Failure), string(Recovery)}
	for _, name := range r.list(n) {
		if !slices.Contains(valid, name) {
			r.fail(n, fmt.Sprintf("it cannot be %q%s", name, suggest.OneOf(name, valid)))
		}
		events = append(events, Event(name))
	}
	return slices.Compact(events)
}

// follow checks a path from one task to another.
func (r *reader) follow(tasks Tasks, from Task, path *node) {
	name := r.text(path)
	if name == "" {
		return
	}
	var names []string
	for _, task := range tasks.List {
		names = append(names, task.Name)
	}
	switch next := tasks.Find(name); {
	case next == nil:
		r.fail(path, fmt.Sprintf("there is no task %q%s", name, suggest.OneOf(name, names)))
	case next.Immediate && !from.Immediate:
		r.fail(path, fmt.Sprintf("%q is immediate, so it cannot follow a task that runs after the import", name))
	case tasks.leads(name, from.Name, map[string]bool{}):
		r.fail(path, fmt.Sprintf("%q leads back to this task", name))
	default:
		next.Follows = true
	}
}

func (t Tasks) leads(from, to string, seen map[string]bool) bool {
	task := t.Find(from)
	if task == nil || seen[from] {
		return false
	}
	seen[from] = true
	return from == to || t.leads(task.Then, to, seen) || t.leads(task.OnError, to, seen)
}
