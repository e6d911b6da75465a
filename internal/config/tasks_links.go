package config

import (
	"fmt"

	"github.com/flyo-import/flyo-import/internal/suggest"
)

// link checks the paths from one task to another, and marks the tasks that follow. Each task has its node in nodes.
func (r *reader) link(tasks Tasks, nodes []*node) {
	for _, n := range nodes {
		if !n.knows("name") { // any path may be meant for this task
			return
		}
	}
	for i, n := range nodes {
		// A refused path is cut, so that a circle is reported once.
		task := &tasks.List[i]
		if !r.follow(tasks, *task, n, "then") {
			task.Then = ""
		}
		if !r.follow(tasks, *task, n, "on_error") {
			task.OnError = ""
		}
	}
	for i, n := range nodes {
		if when := n.get("when"); tasks.List[i].Follows && !when.empty() {
			r.refuse(when, "this task follows another, and only that starts it")
		}
	}
}

// follow reports whether a key of a task names another task that can follow it.
func (r *reader) follow(tasks Tasks, from Task, n *node, key string) bool {
	path := n.get(key)
	name := r.text(path)
	if name == "" || !path.isKnown() {
		return false
	}
	switch next := tasks.Find(name); {
	case next == nil:
		r.fail(path, fmt.Sprintf("there is no task %q%s", name, suggest.OneOf(name, tasks.names())))
	case next.Immediate && !from.Immediate && n.knows("mode"):
		r.fail(path, fmt.Sprintf("%q is immediate, so it cannot follow a task that runs after the import", name))
	case tasks.leads(name, from.Name, map[string]bool{}):
		r.fail(path, fmt.Sprintf("%q leads back to this task", name))
	default:
		next.Follows = true
	}
	return path.isKnown()
}

func (t Tasks) names() (names []string) {
	for _, task := range t.List {
		names = append(names, task.Name)
	}
	return names
}

func (t Tasks) leads(from, to string, seen map[string]bool) bool {
	task := t.Find(from)
	if task == nil || seen[from] {
		return false
	}
	seen[from] = true
	return from == to || t.leads(task.Then, to, seen) || t.leads(task.OnError, to, seen)
}
