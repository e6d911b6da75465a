package mapping

import (
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// bindHeader lets a path find its column in a table whose header spells the name in another way.
// It reports whether the page had a row to learn the header from.
func (m *Mapper) bindHeader(body []byte) bool {
	var header []string
	for _, row := range jsonx.Members(body) {
		for name := range jsonx.Members(row) {
			header = append(header, name)
		}
		break
	}
	for i := range m.Columns {
		for k := range m.Columns[i].sources {
			from := &m.Columns[i].sources[k]
			if len(from.nodes) > 1 || slices.Contains(header, from.top().key) {
				continue
			}
			isOther := func(name string) bool { return jsonx.LooseKey(name) != jsonx.LooseKey(from.top().key) }
			if fitting := slices.DeleteFunc(slices.Clone(header), isOther); len(fitting) == 1 {
				from.bind(m.scanner.add(fitting))
			}
		}
	}
	return header != nil
}
