package config

import (
	"fmt"
	"slices"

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
	tasks.markStarts()
	knowsPaths := !slices.ContainsFunc(nodes, func(n *node) bool { return !n.knows("then", "on_error") })
	for i, n := range nodes {
		if rounds := n.get("rounds"); !tasks.List[i].LeadsBack && !rounds.empty() && knowsPaths {
			r.refuse(rounds, "it is for a task whose on_error leads back to it")
		}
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
	case key == "then" && tasks.reach(name, successPath)[from.Name]:
		r.fail(path, fmt.Sprintf("%q leads back to this task, and only an error path may", name))
	}
	return path.isKnown()
}

func (t Tasks) names() (names []string) {
	for _, task := range t.List {
		names = append(names, task.Name)
	}
	return names
}

func successPath(task *Task) []string { return []string{task.Then} }
func bothPaths(task *Task) []string   { return []string{task.Then, task.OnError} }

// reach returns the names of a task and of all that follow it along some paths.
func (t Tasks) reach(from string, paths func(*Task) []string) map[string]bool {
	seen := map[string]bool{}
	for ahead := []string{from}; len(ahead) > 0; ahead = ahead[1:] {
		if task := t.Find(ahead[0]); task != nil && !seen[task.Name] {
			seen[task.Name] = true
			ahead = append(ahead, paths(task)...)
		}
	}
	return seen
}

// markStarts finds the tasks that only follow others. A loop that no task leads into starts at the first one whose error path closes it.
func (t Tasks) markStarts() {
	reaches := map[string]map[string]bool{}
	for _, task := range t.List {
		reaches[task.Name] = t.reach(task.Name, bothPaths)
	}
	for i, task := range t.List {
		t.List[i].LeadsBack = task.OnError != "" && reaches[task.OnError][task.Name]
	}
	for i := range t.List {
		task := &t.List[i]
		for k, other := range t.List {
			if k == i || !reaches[other.Name][task.Name] {
				continue
			}
			isInSameLoop := reaches[task.Name][other.Name]
			startsLoop := task.LeadsBack && (!other.LeadsBack || i < k)
			task.Follows = task.Follows || !isInSameLoop || !startsLoop
		}
	}
}
