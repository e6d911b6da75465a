package discover

import (
	"bytes"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/formats"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// rowsOf returns the rows of a body as one JSON array, or nil if it cannot be read.
func rowsOf(settings formats.Settings, body []byte) []byte {
	decoder := settings.Decoder()
	if decoder == nil {
		decoder = formats.Wrapped{}
	}
	decoded, err := decoder.Decode(bytes.NewReader(body))
	if err != nil || decoded.Problem != nil {
		return nil
	}
	if decoded.Close != nil {
		defer decoded.Close()
	}
	rows := []byte("[")
	err = decoded.Parts(func(array []byte, _ []importer.Note) error {
		for _, row := range jsonx.Members(array) {
			if len(rows) > 1 {
				rows = append(rows, ',')
			}
			rows = append(rows, row...)
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return append(rows, ']')
}
