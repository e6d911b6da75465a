package datahub

import (
	"encoding/json"
	"errors"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

type envelope struct {
	ID           text `json:"Id"`
	Type         text
	ClassID      text `json:"ClassId"`
	Source       text
	CreationTime text
	Body         struct {
		IDs  []pair          `json:"Ids"`
		Data json.RawMessage `json:",omitempty"`
	}
}

// A pair is what one system calls a record.
type pair struct {
	System text
	ID     text `json:"Id"`
}

// A text may be sent as a number, and keeps its spelling.
type text string

func (t *text) UnmarshalJSON(value []byte) error {
	if jsonx.IsContainer(value) || !jsonx.Valid(value) {
		return errors.New("an Id, Type, ClassId or System is neither text nor a number")
	} else if value[0] != 'n' {
		*t = text(jsonx.String(value))
	}
	return nil
}
