package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func renderJSON(out *bytes.Buffer, v view) error { return JSON(out, v.Report) }

// A failedFeed stands in place of a report that the tool could not make.
type failedFeed struct {
	Version  int                `json:"version"`
	Command  string             `json:"command"`
	Feed     string             `json:"feed"`
	OK       bool               `json:"ok"`
	Error    string             `json:"error"`
	Findings []validate.Finding `json:"findings"`
}

func renderManyJSON(out *bytes.Buffer, v manyView) error {
	const version = 1
	var feeds []json.RawMessage
	for _, feed := range v.Feeds {
		data, err := jsonx.Marshal(feed.Report)
		if feed.Report == nil {
			data, err = jsonx.Marshal(failedFeed{version, v.Command, feed.Name, false, feed.Err.Error(), []validate.Finding{}})
		}
		if err != nil {
			return err
		}
		feeds = append(feeds, data)
	}
	return JSON(out, struct {
		Version int               `json:"version"`
		OK      bool              `json:"ok"`
		Feeds   []json.RawMessage `json:"feeds"`
	}{version, v.OK(), feeds})
}

// JSON writes a value indented, and safe for a terminal.
func JSON[T any](w io.Writer, value T) error {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(appendTamed(nil, out.Bytes()))
	return err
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
