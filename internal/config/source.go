package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/internal/formats"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// sourceKeys returns the keys of source.
func sourceKeys() []string {
	keys := []string{"url", "headers", "method", "body", "auth", "ca_cert", "rate", "parallel", "format", "paging", "max_pages", "allow_empty", "report"}
	return append(keys, formatKeys()...)
}

// formatKeys returns the keys of source that only some formats have.
func formatKeys() (keys []string) {
	for _, kind := range formats.Kinds() {
		for _, key := range kind.Keys {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// A Shape is how the responses of a source are read. The zero value is the contract's.
type Shape struct {
	Format   formats.Settings
	Paging   paging.Settings
	MaxPages int
}

func (r *reader) shape(source *node) Shape {
	return Shape{Format: r.format(source), Paging: r.paging(source), MaxPages: r.number(source.get("max_pages"), 0, 1, 1_000_000)}
}

func (r *reader) format(source *node) formats.Settings {
	settings := formats.Settings{
		Name:      r.formatName(source),
		Rows:      r.text(source.get("rows")),
		Delimiter: r.delimiter(source.get("delimiter")),
		SkipRows:  r.number(source.get("skip_rows"), 0, 0, 1_000_000),
		Encoding:  r.text(source.get("encoding")),
	}
	if settings.Encoding != "" {
		r.check(source.get("encoding"), formats.CheckEncoding(settings.Encoding))
	}
	if source.knows("format", "report") {
		r.checkFormatKeys(source, settings.Kind())
	}
	return settings
}

// checkFormatKeys refuses the keys of other formats.
func (r *reader) checkFormatKeys(source *node, kind formats.Kind) {
	for _, key := range formatKeys() {
		n := source.get(key)
		if n.empty() || slices.Contains(kind.Keys, key) {
			continue
		}
		r.refuse(n, "it is for format: "+strings.Join(formatsWith(key), " or "))
		if source.get("format").empty() { // the one slip may be that it is missing
			source.doubt("format")
			return
		}
	}
}

// formatName is empty for JSON.
func (r *reader) formatName(source *node) string {
	names := []string{formats.JSON} // the first is the default
	if !source.get("report").empty() {
		names = []string{formats.CSV}
	}
	for _, kind := range formats.Kinds() {
		if kind.Name != names[0] {
			names = append(names, kind.Name)
		}
	}
	if name := r.oneOf(source.get("format"), names...); name != formats.JSON {
		return name
	}
	return ""
}

func formatsWith(key string) (names []string) {
	for _, kind := range formats.Kinds() {
		if slices.Contains(kind.Keys, key) {
			names = append(names, kind.Name)
		}
	}
	return names
}

func (r *reader) delimiter(n *node) rune {
	if n.empty() {
		return 0
	}
	text := strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(r.text(n))
	if utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00\uFFFD") {
		r.fail(n, fmt.Sprintf(`expected one character such as ";", or tab, not %q`, text))
	}
	delimiter, _ := utf8.DecodeRuneInString(text)
	return delimiter
}
