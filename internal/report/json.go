package report

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/flyo-import/flyo-import/validate"
)

func renderJSON(out io.Writer, v view) error { return JSON(out, v.Report) }

// A failedFeed stands in place of a report that the tool could not make.
type failedFeed struct {
	Version  int                `json:"version"`
	Command  string             `json:"command"`
	Feed     string             `json:"feed"`
	OK       bool               `json:"ok"`
	Error    string             `json:"error"`
	Findings []validate.Finding `json:"findings"`
}

func renderManyJSON(out io.Writer, v manyView) error {
	const version = 1
	var feeds []any // each a report or a failedFeed
	for _, feed := range v.Feeds {
		if feed.Report == nil {
			feeds = append(feeds, failedFeed{version, v.Command, feed.Name, false, feed.Err.Error(), []validate.Finding{}})
		} else {
			feeds = append(feeds, feed.Report)
		}
	}
	return JSON(out, struct {
		Version int   `json:"version"`
		OK      bool  `json:"ok"`
		Feeds   []any `json:"feeds"`
	}{version, v.OK(), feeds})
}

// JSON writes a value as it goes: indented, and safe for a terminal.
func JSON[T any](w io.Writer, value T) error {
	out := bufio.NewWriterSize(w, 64<<10)
	err := jsonv2.MarshalWrite(&indenter{out: out}, value, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	_ = out.WriteByte('\n')
	return cmp.Or(out.Flush(), err)
}

// appendTamed escapes what JSON allows raw in a string and a terminal or a CI runner would act on.
func appendTamed(dst, data []byte) []byte {
	if bytes.Contains(data, []byte(runnerCommand)) {
		data = bytes.ReplaceAll(data, []byte(runnerCommand), []byte(tamedCommand))
	}
	start := 0
	for i, c := range data {
		if c != 0x7f && c < 0xc2 {
			continue
		}
		if r, size := utf8.DecodeRune(data[i:]); steers(r) {
			dst, start = fmt.Appendf(append(dst, data[start:i]...), `\u%04x`, r), i+size
		}
	}
	return append(dst, data[start:]...)
}
