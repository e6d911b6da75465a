package formats

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/validate"
)

// read gives the rows as JSON and their lines, or the problem in words.
func read(t *testing.T, format importer.Format, text string) (rows string, lines []int) {
	t.Helper()
	decoded, err := format.Decode(strings.NewReader(text))
	require.NoError(t, err)
	if p := decoded.Problem; p != nil {
		fix := p.Rule.Fix
		if p.Fix != nil {
			fix = *p.Fix
		}
		return p.Rule.Code + ": " + p.Detail.In(validate.English) + "; " + fix.In(validate.English), []int{decoded.Line}
	}
	require.NoError(t, decoded.Parts(func(array []byte, notes []importer.Note) error {
		rows += string(array)
		for _, note := range notes {
			lines = append(lines, note.Line)
		}
		return nil
	}))
	if decoded.IfLast != nil {
		rows += " unless linked: " + decoded.IfLast.Detail.In(validate.English)
	}
	if decoded.Next != nil {
		rows += " next=" + *decoded.Next
	}
	return rows, lines
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const want = `[{"id":"007","title":"Zürich, \"Bern\""},{"id":"b","title":" two\nlines"}]`
	const clean = "id,title\n007,\"Zürich, \"\"Bern\"\"\"\nb,\" two\nlines\"\n"
	semicolons := strings.NewReplacer("id,", "id;", "7,", "7;", "b,", "b;").Replace(clean)
	for name, text := range map[string]string{
		"clean":                           clean,
		"no final line break":             strings.TrimSpace(clean),
		"BOM and CRLF":                    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR alone":                        strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":                      semicolons,
		"tabs":                            strings.ReplaceAll(semicolons, ";", "\t"),
		"Excel's sep line":                "sep=;\n" + semicolons,
		"an empty row of another dialect": ",,\n\t\n" + semicolons,
		"a space after each comma":        strings.NewReplacer("id,", "id, ", "7,", "7, ", "b,", "b, ").Replace(clean),
		"empty rows":                      "\n;\n" + strings.Replace(semicolons, "\nb", "\n ; \n\nb", 1) + ";;;\n",
		"spaces around names":             strings.Replace(clean, "id,title", " id , title\u00a0", 1),
		"quoted names":                    "\ufeff" + strings.Replace(clean, "id,title", `"id","title"`, 1),
		"an empty last column":            strings.NewReplacer("title\n", "title,\n", "\"\n", "\",\n").Replace(clean),
		"an index column":                 "," + strings.NewReplacer("\n007", "\n0,007", "\nb", "\n1,b").Replace(clean),
	} {
		rows, _ := read(t, CSV{}, text)
		assert.Equal(t, want, rows, name)
	}
	rows, lines := read(t, CSV{SkipRows: 2}, "Events, \"2026\n\n"+clean+"c,\n")
	assert.Contains(t, rows, want[:len(want)-1])
	assert.Equal(t, []int{4, 5, 7}, lines)
	rows, _ = read(t, CSV{Delimiter: '|'}, "id|a,b\n1|2\n")
	assert.Equal(t, `[{"id":"1","a,b":"2"}]`, rows)
	rows, _ = read(t, CSV{}, "id\na\n")
	assert.Equal(t, `[{"id":"a"}]`, rows)
}

func TestWhatIsWrongWithATable(t *testing.T) {
	for _, c := range []struct {
		text, want string
		line       int
	}{
		{"Events 2026\nid;title\na;x\n", "looks like a title.*source.skip_rows: 1", 1},
		{"Events 2026;\n;\nid;title\na;x\n", "looks like a title.*source.skip_rows: 2", 1},
		{"Exported,today,\nid,title,day\n", "looks like a title", 1},
		{"Events, 2026\nid,title,day\n", "3 cells, and the header has 2.*line 1 is a title", 2},
		{"Events\nExported today\nid,title\n", "looks like a title.*source.skip_rows: 2", 1},
		{"id,title\na,x\nb,x,y\n", `3 cells, and the header has 2`, 3},
		{"id,title\na,x\nb\n", "1 cell,", 3},
		{"id,title, id\n", `repeats the name "id", in columns 1 and 3`, 1},
		{"id,title\na,x\nid,title\n", "header comes again", 3},
		{"id;name, first\n", "source.delimiter", 1},
		{"id,title\na,Z\xfcrich\n", "not UTF-8", 2},
		{"\xff\xfei\x00d\x00", "UTF-16", 1},
		{"id,title\na,5\" disk\n", "not in quotes", 2},
		{"id,title\na,\"open\nb,x\n", "not closed", 2},
		{"<!DOCTYPE html><p>Log in, please", "an HTML page", 1},
		{`[{"id": "a"}]`, "this is JSON", 1},
		{"PK\x03\x04\x00\x00", "not text", 1},
		{"\n", "no header row", 1},
	} {
		problem, lines := read(t, CSV{}, c.text)
		assert.Regexp(t, "^invalid-csv: .*"+c.want, problem, c.text)
		assert.Equal(t, []int{c.line}, lines, c.text)
	}
	problem, _ := read(t, CSV{}, "id,title\na,\""+strings.Repeat("x", maxRow+1<<16))
	assert.Contains(t, problem, "limit-exceeded")
}

func TestOneLineIsAnEmptyTableOnlyIfItIsTheHeader(t *testing.T) {
	format := CSV{Key: `job\.id`}
	for text, want := range map[string]string{"job.id,title\r": "^$", "Internal Server Error": `no column "job\\.id"`, "j1,Check\n": "no column"} {
		got, _ := read(t, format, text)
		assert.Regexp(t, want, got)
	}
}

func TestALargeTableComesBackInOrder(t *testing.T) {
	var text strings.Builder
	text.WriteString("id,title\n")
	for i := range 30_000 {
		fmt.Fprintf(&text, "%d,%s\n", i, strings.Repeat("x", 200))
	}
	_, lines := read(t, CSV{}, text.String())
	require.Len(t, lines, 30_000)
	assert.IsIncreasing(t, lines)
}

func TestABodyThatBreaksOffIsNotATable(t *testing.T) {
	broken := errors.New("broken")
	for format, text := range map[importer.Format]string{CSV{}: "id,title\na,x\nb", Lines{}: "{\"id\":1}\n{\"id", Wrapped{}: "[", &Detector{}: "id,a\n1,"} {
		_, err := format.Decode(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)))
		assert.ErrorIs(t, err, broken, text)
	}
}

func TestJSONLines(t *testing.T) {
	rows, lines := read(t, Lines{}, "\ufeff{\"id\":1}\r\n\n {\"id\":2}")
	assert.Equal(t, `[{"id":1}, {"id":2}]`, rows)
	assert.Equal(t, []int{1, 3}, lines)
	for line, want := range map[string]string{`{"id":2,}`: "invalid-json: .* line 2, column 8", `[1]`: "row-not-object", `{"a":"` + "\xfc\"}": "not UTF-8"} {
		problem, lines := read(t, Lines{}, "{}\n"+line)
		assert.Regexp(t, want, problem)
		assert.Equal(t, []int{2}, lines)
	}
}

func TestWrapped(t *testing.T) {
	format := Wrapped{Rows: `result.a\.b`, Next: "links.next"}
	for rest, want := range map[string]string{
		`[{"id":1}]}, "links": {"next": "\/p2"}}`:        `[{"id":1}] next=/p2`,
		`[{"id":1}]}, "links": {"next": null}}`:          `[{"id":1}] next=`,
		`[{"id":1}]}}`:                                   `[{"id":1}]`,
		`null}, "errors": ["timeout"]}`:                  `not-array`,
		`null}, "links": {"next": null}}`:                ` next=`,
		`[{"id":1}]}, "links": {"next": 2}}`:             `unless linked: "links.next" holds 2, which is no URL`,
		`[{"id":1}]}, "meta": {"next_page_url": "/p2"}}`: `unless linked: the body has a next URL at "meta.next_page_url"`,
		`{}}, "items": [{"id":1}]}`:                      `set source.rows to "items"`,
		`[{"id":1}]}`:                                    `invalid-json: the JSON is cut off`,
	} {
		got, _ := read(t, format, `{"result": {"a.b": `+rest)
		assert.Contains(t, got, want)
	}
}

func TestDetector(t *testing.T) {
	for text, want := range map[string]config.Shape{
		`[{"id":1,"next":"/a"}]`: {},
		`{"meta":{"n":1},"data":[{"id":1}],"_links":{"next":{"href":"https://api.example.com/2"}}}`: {Rows: "data", Next: "_links.next.href"},
		"{\n\"data\": [{}], \"next\": 2}": {Rows: "data"},
		"{\"id\":1}\n{\"id\":2}\n":        {Format: "jsonl"},
		"id;title\n1;x\n":                 {Format: "csv"},
		"<html>a,\nb":                     {},
	} {
		var detector Detector
		read(t, &detector, text)
		assert.Equal(t, want, detector.Shape, text)
	}
}
