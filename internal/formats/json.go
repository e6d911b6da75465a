package formats

import (
	"io"
	"math"
	"slices"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var jsonKind = Kind{
	Name: JSON,
	Keys: []string{"rows", "next", "total"},
	recognise: func(head Head) (Settings, bool) {
		text, _, _ := check.BOM(head.Bytes)
		return Settings{}, jsonx.IsArray(text) || jsonx.IsObject(text)
	},
	new: func(s Settings) importer.Format {
		if s.Rows == "" {
			return nil
		}
		return Wrapped{Rows: s.Rows}
	},
}

// Wrapped is JSON that has its rows at a dotted path. They may be an array, or an object keyed by id.
type Wrapped struct {
	Rows string // empty for a body that is the array
}

// Decode implements [importer.Format].
func (w Wrapped) Decode(r io.Reader) (*importer.Decoded, error) {
	body, err := httpx.ReadAll(nil, r, -1, math.MaxUint32)
	if err != nil {
		return nil, err
	}
	body, _, _ = check.BOM(body)
	if !jsonx.Valid(body) {
		p, _ := check.Diagnose(body)
		return &importer.Decoded{Problem: &p, JSON: true}, nil
	}

	decoded := &importer.Decoded{JSON: true, Body: body, RowsAt: w.Rows}
	rows := w.rowsIn(body)
	if rows == nil {
		decoded.Problem = new(w.noRows(body))
		return decoded, nil
	}
	for range jsonx.Members(rows) {
		decoded.Rows++
	}
	decoded.Parts = func(visit func([]byte, []importer.Note) error) error { return visit(rows, nil) }
	return decoded, nil
}

// rowsIn returns the rows as an array, or nil.
func (w Wrapped) rowsIn(body []byte) []byte {
	rows := jsonx.TrimLeft(body)
	if w.Rows != "" && w.Rows != envelope.Body {
		rows = jsonx.At(body, w.Rows)
	}
	switch {
	case jsonx.IsArray(rows):
		return rows
	case w.Rows == "" || !envelope.MayBeKeyed(rows):
		return nil
	}
	return keyedRows(rows)
}

// A row that has no id of its own gets its key under this name.
const keyField = "_key"

// keyedRows turns an object of records into their array.
func keyedRows(object []byte) []byte {
	var array []byte
	for key, row := range jsonx.Members(object) {
		if jsonx.At(row, "id") == nil {
			row = withKey(row, key)
		}
		array = append(append(array, ','), row...)
	}
	array[0] = '['
	return append(array, ']')
}

func withKey(row []byte, key string) []byte {
	members := jsonx.TrimLeft(row[1:])
	start := slices.Concat([]byte(`{"`+keyField+`":`), jsonx.Quote(key))
	if members[0] != '}' {
		start = append(start, ',')
	}
	return append(start, members...)
}

var (
	noArrayAt         = validate.Text{EN: `there is no array at "{1}"`, DE: `unter "{1}" steht kein Array`}
	noArrayButMessage = validate.Text{
		EN: `there is no array at "{1}", and the body says "{2}"`,
		DE: `unter "{1}" steht kein Array, und der Body meldet "{2}"`,
	}
	fixRowsAt  = validate.Text{EN: `send the rows as an array at "{1}"`, DE: `die Zeilen als Array unter "{1}" senden`}
	setRows    = validate.Text{EN: "set source.rows to the path of the rows", DE: "source.rows auf den Pfad der Zeilen setzen"}
	setRowsTo  = validate.Text{EN: `set source.rows to "{1}"`, DE: `source.rows auf "{1}" setzen`}
	removeRows = validate.Text{EN: "the body is the array, so remove source.rows", DE: "der Body ist das Array; source.rows entfernen"}
)

func (w Wrapped) noRows(body []byte) validate.Problem {
	p := notArray.Because(noArrayAt, w.Rows)
	if w.Rows != "" && w.Rows != envelope.Body {
		p = p.FixedBy(fixRowsAt, w.Rows)
	}
	if jsonx.IsArray(body) {
		return p.ForOperator(removeRows)
	}
	if found := envelope.FindRows(body); len(found) > 0 {
		return p.ForOperator(setRowsTo, found[0].Path)
	}
	if message := envelope.Message(body); message != "" {
		p.Detail = noArrayButMessage.With(w.Rows, message)
		return p.ForOperator(validate.Text{}) // the config is not at fault
	}
	return p.ForOperator(setRows)
}
