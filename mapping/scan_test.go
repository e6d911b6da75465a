package mapping

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/normalize"
)

var brokenPages = []string{
	``, ` `, `{"id":1}`, `null`, `"[]"`, `[1]`, `[{"id":1},null]`, `[{"id":1},[]]`, `[`, `[{`, `[{"id"`, `[{"id":1}`, `[{"id":1},]`, `[{"id":1,}]`,
	`[{"id":1}{"id":2}]`, `[{"id":1}}`, `[{"id":1]]`, `[{"id":}]`, `[{id:1}]`, `[{1:1}]`, `[{"id":01}]`, `[{"id":1}]x`, `[{"id":1}][]`,
	`[{"a":{"b":[1,]}}]`, `[{"a":[1,]}]`, `[{"a":[1}}]`, `[{"a":[`, `[{"x":NaN}]`, `[{"x":"\ud83c"}]`, "[{\"x\":\"\xe4\"}]", "[{\"\xe4\":1}]", "[{\"x\":\"\n\"}]",
}

func TestAPageCountsWholeOrNotAtAll(t *testing.T) {
	m := mapperOf(t, id, Field{Name: "v", From: []string{"a.b"}})
	for _, body := range brokenPages {
		_, ok := m.Scan([]byte(body))
		assert.False(t, ok, body)
	}
	for body, want := range map[string]Page{
		`[]`:                     {},
		" \r\n[ { \n} , {} ]\t ": {Rows: 2},
		`[{},{"id":1}]`:          {Rows: 2},
		`[ { "":null },{}]`:      {Rows: 2, FirstKeys: true},
	} {
		page, ok := m.Scan([]byte(body))
		assert.True(t, ok, body)
		assert.Equal(t, want, Page{Rows: page.Rows, FirstKeys: page.FirstKeys}, body)
	}
}

// nested returns a row that makes its page this deep.
func nested(depth int) string {
	return `{"id":1,"a":` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}`
}

func TestNestingLimit(t *testing.T) {
	for _, path := range []string{"unmapped", "a", "a.0.0", "a" + strings.Repeat(".0", 600)} {
		m := mapperOf(t, id, Field{Name: "v", From: []string{path}, Type: normalize.Raw})
		for depth, want := range map[int]bool{512: true, 513: false, 20_000: false} {
			_, ok := m.Scan([]byte("[" + nested(depth) + "]"))
			assert.Equal(t, want, ok, "depth %d under %.20s", depth, path)
		}
		_, ok := m.Scan([]byte(`[{"a":["` + strings.Repeat("[", 2000) + `"` + strings.Repeat(",[]", 2000) + `]}]`))
		assert.True(t, ok, "brackets that do not nest")
	}
}

func TestPagesTooLargeForOneScan(t *testing.T) {
	const steps = 500 // a long path takes many notes a row, so few rows are enough
	m := mapperOf(t, id, Field{Name: "v"}, Field{Name: "x", From: []string{"x" + strings.Repeat(".x", steps)}})
	var rows []string
	var want []result
	for i := range maxSpans/steps + 100 {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"v":"v%[1]d"}`, i), `{"id":"bare"}`)
		want = append(want, result{strconv.Itoa(i), fmt.Sprintf(`{"v":"v%d","x":null}`, i), ""}, result{"bare", `{"v":null,"x":null}`, ""})
	}
	start := "[" + strings.Join(rows, ",")
	assert.Equal(t, want, mapPage(t, m, start+"]"))

	for _, end := range []string{"", ",]", ",1]", `,{"id":}]`, "," + nested(513) + "]"} {
		_, ok := m.Scan([]byte(start + end))
		assert.False(t, ok, "%.20s", end)
	}
	page, ok := m.Scan([]byte(start + "," + nested(512) + "]"))
	require.True(t, ok)
	require.Less(t, page.noted, page.Rows, "the page must need the second scan")

	for _, stop := range []int{1, page.Rows - 1, page.Rows} {
		var ids []string
		for number, r := range m.Records(page) {
			if ids = append(ids, string(r.ID)); number == stop {
				break
			}
		}
		assert.Len(t, ids, stop)
		assert.Equal(t, "0", ids[0])
	}
}

func TestRowsWithMoreKeysThanAreRemembered(t *testing.T) {
	wide := strings.Repeat(`"x":0,`, maxRecent+10)
	assert.Equal(t, []result{{"1", "{}", ""}, {"2", "{}", ""}, {"3", "{}", ""}},
		mapPage(t, mapperOf(t, id), `[{`+wide+`"id":1},{"id":2,`+wide+`"y":0},{`+wide+`"id":3}]`))
}

func TestARowWithRememberedKeysIsCheckedAsStrictlyAsTheFirst(t *testing.T) {
	const row = `{"id":1, "a" : {"b":"ü"},"c":[]}`
	m := mapperOf(t, id, Field{Name: "b", From: []string{"a.b"}})
	for i := 1; i < len(row); i++ {
		for _, replacement := range []string{"", " ", ",", ":", `"`, "}", "x", "\xc1", "\xc3"} {
			for _, rest := range []string{row[i+1:] + "]", ""} {
				body := jsontext.Value("[" + row + "," + row[:i] + replacement + rest)
				_, ok := m.Scan(body)
				require.Equal(t, body.IsValid(jsontext.AllowDuplicateNames(true)), ok, "%s", body)
			}
		}
	}
}

func decode(t *testing.T, data []byte) (value any) {
	if len(data) > 0 {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		require.NoError(t, dec.Decode(&value))
	}
	return value
}

func follow(value any, keys []string) any {
	for _, key := range keys {
		switch container := value.(type) {
		case map[string]any:
			value = container[key]
		case []any:
			value = nil
			for i, element := range container {
				if strconv.Itoa(i) == key {
					value = element
				}
			}
		default:
			return nil
		}
	}
	return value
}

// FuzzPaths takes two paths with slashes between their keys, so that the reference needs no parser of ours.
func FuzzPaths(f *testing.F) {
	for _, body := range brokenPages {
		f.Add(body, "a/b", "id")
	}
	f.Add(`[{"a":{"b":[1,{"c":"\u00fc"}]},"a.b":2}, {"a.b":1.0,"a":{"b":[]}}]`, "a/b/1/c", "a.b")
	f.Add(`[{"a":{"b":1},"a":{"c":2,"c":{"z":1,"y":[]}}},{"a":[0]},{"\\":{"0":null}}]`, "a", `\/0`)
	f.Fuzz(func(t *testing.T, body, first, second string) {
		fields, paths := []Field{id}, [][]string{strings.Split(first, "/"), strings.Split(second, "/")}
		for i, path := range []string{first, second} {
			if slices.Contains(paths[i], "") || strings.Count(body, "[")+strings.Count(body, "{") > 512 {
				t.Skip("no path, or maybe too deep")
			}
			dotted := strings.NewReplacer(`\`, `\\`, ".", `\.`, "/", ".").Replace(path)
			fields = append(fields, Field{Name: strconv.Itoa(i), From: []string{dotted}, Type: normalize.Raw})
		}
		var rows []any
		valid := jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true)) // encoding/json lets bad UTF-8 pass
		if valid {
			rows, valid = decode(t, []byte(body)).([]any)
		}
		for _, row := range rows {
			_, isObject := row.(map[string]any)
			valid = valid && isObject
		}

		m := mapperOf(t, fields...)
		page, ok := m.Scan([]byte(body))
		if require.Equal(t, valid, ok); !ok {
			return
		}
		require.Equal(t, len(rows), page.Rows)
		for number, r := range m.Records(page) {
			for i, keys := range paths {
				want := follow(rows[number-1], keys)
				require.Equal(t, want, decode(t, r.Sent(i+1)))
				require.Equal(t, want, decode(t, r.Stored(i+1)))
			}
		}
	})
}

// usualPage returns a function that scans and maps a page of typical rows, and counts the clean ones.
func usualPage(t testing.TB, rows int) (size int, read func() int) {
	m := mapperOf(t, id, Field{Name: "title", Required: true}, Field{Name: "body", Type: normalize.Textarea},
		Field{Name: "venue", From: []string{"venue.name", "venue.city"}}, Field{Name: "starts_at", Type: normalize.Datetime},
		Field{Name: "image", From: []string{"images.0.url"}, Type: normalize.Image}, Field{Name: "price", Type: normalize.Raw})
	var objects []string
	for i := range rows {
		objects = append(objects, fmt.Sprintf(`{"id":"evt-%d","title":"Jazz & Wein %[1]d","body":"<p>Ein <b>Abend</b> am See.</p>\n<p>Eintritt frei</p>",`+
			`"venue":{"name":"Seebühne","city":"Zürich","geo":[47.37,8.54]},"starts_at":"2026-04-12T15:30:00.000Z",`+
			`"images":[{"url":"https://cdn.example.org/%[1]d.jpg","width":800}],"price":12.50,"tags":["jazz","open air"]}`, i))
	}
	body := []byte("[" + strings.Join(objects, ",") + "]")
	return len(body), func() (clean int) {
		page, _ := m.Scan(body)
		for _, r := range m.Records(page) {
			if len(r.Problems) == 0 {
				clean++
			}
		}
		return clean
	}
}

func TestUsualRowsAllocateNothing(t *testing.T) {
	_, read := usualPage(t, 500)
	require.Equal(t, 500, read())
	assert.Less(t, testing.AllocsPerRun(3, func() { read() }), 50.0, "for the whole page")
}

func BenchmarkPage(b *testing.B) {
	size, read := usualPage(b, 1000)
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		read()
	}
}
