package config

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/require"
)

type object = map[string]any

// removed stands for a value that is taken out of its map or list.
type removed struct{}

// A place is one value of a config.
type place struct {
	keys  []string // those that lead to it, with - for an item of a list
	value any
	with  func(value any) any // returns a copy of the whole config with another value here
}

func (p place) path() string { return strings.Join(p.keys, ".") }

func fromYAML(t *testing.T, text string) (value any) {
	t.Helper()
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err, text)
	require.NoError(t, json.Unmarshal(asJSON, &value))
	return value
}

func toYAML(config any) string {
	text, _ := json.Marshal(config) // JSON is YAML
	return string(text)
}

// parse returns the message of each error in a config.
func parse(text string) (messages []string) {
	err := (&Config{Path: "f.yaml"}).parse(text)
	if err == nil {
		return nil
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return []string{err.Error()}
	}
	for _, one := range joined.Unwrap() {
		messages = append(messages, one.Error())
	}
	return messages
}

func validConfigs(t *testing.T) (configs []any) {
	t.Helper()
	file, err := os.ReadFile("testdata/valid.yaml")
	require.NoError(t, err)
	for text := range strings.SplitSeq(strings.ReplaceAll(string(file), "\r", ""), "\n---\n") {
		require.Empty(t, parse(text), text)
		configs = append(configs, fromYAML(t, text))
	}
	return configs
}

func validPlaces(t *testing.T) (all []place) {
	t.Helper()
	for _, config := range validConfigs(t) {
		all = append(all, placesOf(config)...)
	}
	return all
}

func placesOf(config any) []place {
	return place{value: config, with: func(value any) any { return value }}.andBelow()
}

func (p place) andBelow() []place {
	all := []place{p}
	switch value := p.value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(all, p.member(key).andBelow()...)
		}
	case []any:
		for i := range value {
			all = append(all, p.item(i).andBelow()...)
		}
	}
	return all
}

// member returns the place of a key in a map, which need not have it.
func (p place) member(key string) place {
	members := p.value.(object)
	return place{keys: slices.Concat(p.keys, []string{key}), value: members[key], with: func(value any) any {
		changed := maps.Clone(members)
		changed[key] = value
		if value == (removed{}) {
			delete(changed, key)
		}
		return p.with(changed)
	}}
}

func (p place) item(i int) place {
	items := p.value.([]any)
	return place{keys: slices.Concat(p.keys, []string{"-"}), value: items[i], with: func(value any) any {
		changed := slices.Clone(items)
		changed[i] = value
		if value == (removed{}) {
			changed = slices.Delete(changed, i, i+1)
		}
		return p.with(changed)
	}}
}

// anyKind has a value of each kind.
var anyKind = []any{removed{}, nil, "", "x", 0.0, 1.5, true, false, []any{}, []any{"x"}, []any{nil}, object{}, object{"x": "y"}}

// boundaries returns the values at the edges of what a key takes.
func boundaries(p place) []any {
	if len(p.keys) == 0 {
		return nil
	}
	switch p.keys[len(p.keys)-1] {
	case "attempts", "start", "max_pages", "skip_rows", "min_rows", "always":
		return []any{-1.0, 1.0, 2.0, 20.0, 21.0, 1e6, 1e6 + 1, 2147483647.0, 2147483648.0, "0", "+01", "-0", "-1", "20", "21", "1000001"}
	case "limit", "max_changed":
		return []any{-0.5, 100.0, 100.5, "0%", "100%", "100.0", "101%", ".5%", "-1%", "1e1", "1_0", "%"}
	case "retry_delay", "poll", "every", "timeout", "length", "history", "stale_after":
		return []any{"0", "0s", "-0s", "-1s", "+1.5s", "1m30s", "5m", "301s", "5", "1d", "0d", "1.5d", "12H", "1Hx", "OFF", "1µs"}
	case "allow_empty", "required", "hash", "day_first", "prune":
		return []any{"yes", "No", "ON", "off", "True", "y"}
	case "url", "token_url", "base":
		return []any{" ", "HTTP://a/{{id}}", " https://a/{{value}} ", "https://a", "ftp://a/{{value}}", "https://", "https://a/{{"}
	case "type":
		return []any{"text", "textarea", "date", "datepicker", "datetime", "datetimepicker", "file", "image", "number", "boolean", "raw"}
	case "format":
		return []any{"json", "jsonl", "csv", "xml", "CSV"}
	case "method":
		return []any{"GET", "get", "Post", "PUT"}
	case "rate":
		return []any{"0/s", "1/0s", "20 / 10s", "999999/9999h", "1000000/s", "1/d"}
	case "delimiter":
		return []any{"tab", `\t`, "\t", "§", `"`, ";;", 9.0, 10.0}
	case "ends_at":
		return []any{"0:00", "23:59", "24:00", "8:0", "08:60"}
	case "from", "title":
		return []any{"a.b", "a..b", ".a", `a\.`, `a\\.`, `a\`}
	case "when":
		return []any{"changes", "recovery", []any{"changes", "changes"}, []any{"changes", "failure"}}
	case "name", "tokens", "schedule", "X-Key":
		return []any{" ", "flyo:a", "a\n", "a\nb", "TZ=UTC", "$${A}"}
	}
	return nil
}
