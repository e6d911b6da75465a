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
	LeadsBack     bool // its error path does
	Rounds        int  // how often it may run in such a loop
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
		task.Script = beside(task.Script)
		if n.knows("name") && tasks.Find(task.Name) != nil {
			r.add(n, fmt.Sprintf("there is already a task named %q", task.Name))
			n.doubt("name")
		}
		tasks.List = append(tasks.List, task)
	}
	r.link(tasks, list.items)
	return tasks
}

func (r *reader) task(n *node) Task {
	r.keys(n, "name", "when", "webhook", "script", "timeout", "mode", "attempts", "retry_delay", "message", "then", "on_error", "rounds")
	task := Task{
		Name: r.need(n, "name", r.text), Script: r.text(n.get("script")), Timeout: r.duration(n.get("timeout"), maxScriptTime),
		Immediate: r.oneOf(n.get("mode"), "automated", "immediate") == "immediate",
		Attempts:  r.number(n.get("attempts"), 3, 1, 20), RetryDelay: r.duration(n.get("retry_delay"), 30*time.Second),
		Message: r.text(n.get("message")), Then: r.text(n.get("then")), OnError: r.text(n.get("on_error")),
	}
	task.Rounds = r.number(n.get("rounds"), 3, 1, 20)
	task.When = r.events(n.get("when"))
	if strings.HasPrefix(task.Name, "flyo:") {
		r.add(n, "names that start with flyo: are for the built-in jobs")
		n.doubt("name")
	}
	if task.Immediate {
		r.checkImmediate(n, task)
	}
	r.checkAction(n, task)
	if hook := n.get("webhook"); !hook.empty() && n.knows("webhook") {
		task.Webhook = r.webhook(hook)
	}
	return task
}

func (r *reader) checkImmediate(n *node, task Task) {
	if when := n.get("when"); when.isWhollyKnown() && !slices.Equal(task.When, []Event{Changes}) {
		r.fail(when, "an immediate task runs inside an import, so only changes can start it")
	}
	if task.OnError != "" {
		r.fail(n.get("on_error"), "an immediate task has no error path: its failure cancels the import")
	}
}

// checkAction checks that a task has one thing to run, and a timeout that suits it.
func (r *reader) checkAction(n *node, task Task) {
	hasWebhook := !n.get("webhook").empty()
	hasScript := task.Script != ""
	if hasWebhook == hasScript && n.knows("webhook", "script") {
		r.add(n, "a task has either a webhook or a script")
		n.doubt("webhook", "script")
	}
	timeout := n.get("timeout")
	isOfWebhook := !timeout.empty() && hasWebhook && !hasScript
	if isOfWebhook || task.Timeout > maxScriptTime {
		r.fail(timeout, "it is for scripts, and 5m at most; a webhook has --timeout")
	}
}

func (r *reader) webhook(n *node) httpx.Credential {
	r.keys(n, "url", "headers")
	hook := r.remote(n)
	if u, err := httpx.Parse(hook.URL); err == nil { // the path of a webhook is often its password
		hook.Masked = u.Scheme + "://" + u.Host + "/" + httpx.Mask
		r.secrets = append(r.secrets, strings.TrimPrefix(u.RequestURI(), "/"))
	}
	return hook
}

func (r *reader) events(n *node) (events []Event) {
	if n.empty() {
		return []Event{Changes}
	}
	valid := []string{string(Changes), string(Failure), string(Recovery)}
	elements := n.elements()
	for i, name := range r.list(n) {
		if element := elements[i]; element.isKnown() && !slices.Contains(valid, name) {
			r.add(n, fmt.Sprintf("it cannot be %q%s", name, suggest.OneOf(name, valid)))
			element.isWrong = true
		}
		events = append(events, Event(name))
	}
	return slices.Compact(events)
}
