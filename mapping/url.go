package mapping

import (
	"errors"
	"net/url"
	"strings"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

const valueSlot, idSlot = "{{value}}", "{{id}}"

func (f Field) checkURL() error {
	switch {
	case f.URL == "":
	case !f.Type.IsFile():
		return errors.New("url is for the types file and image only")
	case !strings.Contains(f.URL, valueSlot) && !strings.Contains(f.URL, idSlot):
		return errors.New("url needs " + valueSlot + " where the row's value goes")
	}
	return nil
}

// buildURL returns a JSON value in the column's URL. One that is blank or no single value stays, and is judged as it is.
func (m *Mapper) buildURL(column *Column, value []byte) []byte {
	if column.URL == "" || isContainer(value) || m.isBlank(value) {
		return value
	}
	filled := strings.ReplaceAll(column.URL, valueSlot, httpx.Escape(jsonx.String(value)))
	return jsonx.Quote(strings.ReplaceAll(filled, idSlot, httpx.Escape(string(m.record.ID))))
}

// Sent gives back the value that the source sent for a row's stored URL. That
// is the URL itself, unless the field has built it.
func (f Field) Sent(id, stored string) string {
	template := strings.ReplaceAll(f.URL, idSlot, httpx.Escape(id))
	before, _, _ := strings.Cut(template, valueSlot)
	if slots := strings.Count(template, valueSlot); slots > 0 && strings.HasPrefix(stored, before) {
		length := (len(stored)-len(template))/slots + len(valueSlot)
		escaped := stored[len(before):][:min(max(length, 0), len(stored)-len(before))]
		if value, err := url.PathUnescape(escaped); err == nil && strings.ReplaceAll(template, valueSlot, escaped) == stored {
			return value
		}
	}
	return stored
}
