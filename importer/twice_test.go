package importer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

func TestTwice(t *testing.T) {
	for name, c := range map[string]struct {
		second http.HandlerFunc
		codes  string
	}{
		"the same":                    {OK(Rows("a=A b=B")), ""},
		"another order":               {OK(Rows("b=B a=A")), ""},
		"one row new, one gone":       {OK(Rows("a=A c=C")), ""},
		"random ids":                  {OK(Rows("x=A y=B")), "source-id-unstable×2"},
		"one id changed":              {OK(Rows("a=A y=B")), "source-id-unstable"},
		"random ids, volatile fields": {OK(Rows("x=C y=D")), "source-id-unstable×2"},
		"a volatile field":            {OK(Rows("a=A2 b=B")), "field-unstable"},
		"the second read fails":       {Reply(500, ""), "request-failed"},
	} {
		api, o := NewServer(t), options()
		api.Handle("/", InTurn(OK(Rows("a=A b=B")), c.second))
		o.Twice = true
		report := lint(t, api.URL+"/", o)
		assert.Equal(t, c.codes, codes(report), name)
		assert.Equal(t, 2, report.Rows.Read, name)
	}
}

func TestAReportClaimsASecondReadOnlyIfThereWasOne(t *testing.T) {
	api, o := NewServer(t), options()
	o.Twice = true
	assert.True(t, lint(t, api.Pages(Rows("a")), o).Twice)
	assert.False(t, lint(t, api.URL+"/absent", o).Twice)
}
