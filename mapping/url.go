package mapping

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
)

const valueSlot, idSlot = "{{value}}", "{{id}}"

func (f Field) checkURL() error {
	switch {
	case f.URL == "":
	case f.kind() != normalize.File && f.kind() != normalize.Image:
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

// Sent returns a function that gives back the value which the source sent for
// a stored URL. That is the URL itself, unless the field has built it.
func (f Field) Sent() func(stored string) string {
	slots := strings.NewReplacer(regexp.QuoteMeta(valueSlot), `([\w.~%-]+)`, regexp.QuoteMeta(idSlot), `[\w.~%-]+`)
	pattern := regexp.MustCompile("^" + slots.Replace(regexp.QuoteMeta(f.URL)) + "$")
	return func(stored string) string {
		if match := pattern.FindStringSubmatch(stored); len(match) > 1 {
			if value, err := url.PathUnescape(match[1]); err == nil {
				return value
			}
		}
		return stored
	}
}
