package jsonx

import (
	"bytes"
	"encoding/json"
)

// Marshal is json.Marshal without its escapes for HTML, which would respell the stored values inside.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
