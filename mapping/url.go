package mapping

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

const valueSlot, idSlot = "{{value}}", "{{id}}"

func (f Field) checkURL() error {
	_, baseErr := httpx.Parse(f.Base)
	switch {
	case f.Base != "" && !f.Type.IsFile():
		return errors.New("base is for the types file and image only")
	case f.Base != "" && f.URL != "":
		return errors.New("a field has either a url or a base")
	case f.Base != "" && baseErr != nil:
		return errors.New("base is a URL that starts with https:// or http://")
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
	isBuilt := column.URL != "" || column.base != nil
	if !isBuilt || jsonx.IsContainer(value) || m.isBlank(value) {
		return value
	}
	if column.base != nil {
		return resolve(column.base, value)
	}
	filled := strings.ReplaceAll(column.URL, valueSlot, httpx.Escape(jsonx.String(value)))
	return jsonx.Quote(strings.ReplaceAll(filled, idSlot, httpx.Escape(string(m.record.ID))))
}

var percentSign = regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)

// resolve returns a JSON string as an absolute, encoded URL. One that cannot become such a URL stays, and is judged as it is.
func resolve(base *url.URL, value []byte) []byte {
	reference := strings.TrimSpace(jsonx.String(value))
	pathEnd := strings.IndexAny(reference+"?", "?#")
	reference = strings.ReplaceAll(reference[:pathEnd], `\`, "/") + reference[pathEnd:] // a path from Windows
	reference = percentSign.ReplaceAllStringFunc(reference, func(sign string) string {
		if sign == "%" { // it starts no escape, as in "50% off.png"
			return "%25"
		}
		return sign
	})
	target, err := httpx.Resolve(base, reference)
	if err != nil || value[0] != '"' {
		return value
	}
	if _, fragment, found := strings.Cut(reference, "#"); found {
		target.Fragment, _ = url.PathUnescape(fragment)
	}
	return jsonx.Quote(target.String())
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
