package check

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flyo-import/flyo-import/validate"
)

func TestIDProblems(t *testing.T) {
	long := strings.Repeat("a", 33)
	// Each id is on a page of its own, and want is about the last one.
	for _, c := range []struct {
		ids  []string
		want string
	}{
		{[]string{"1", "01", "1.0", "a b", "ab", "A-1", "B-1", "ue", "ü", "か", "が"}, ""},
		{[]string{strings.Repeat("ü", 32)}, ""},
		{[]string{long}, "source-id-long: 33 characters"},
		{[]string{"b", "a", "a", "a"}, "source-id-duplicate: also the id of page 2, row 20"},
		{[]string{"a", "A", "A"}, "source-id-duplicate: also the id of page 2, row 20"},
		{[]string{long, long}, "source-id-long: 33 characters; source-id-duplicate: also the id of page 1, row 10"},
		{[]string{"a", "A"}, `source-id-lookalike: like "a" on page 1, row 10`},
		{[]string{"x", "A", "a"}, `source-id-lookalike: like "A" on page 2, row 20`},
		{[]string{"Ab", "aB"}, `source-id-lookalike: like "Ab" on page 1, row 10`},
		{[]string{"Ü", "ü"}, `source-id-lookalike: like "Ü" on page 1, row 10`},
		{[]string{"cafe", "café"}, `source-id-lookalike: like "cafe" on page 1, row 10`},
		{[]string{"straße", "STRASSE"}, `source-id-lookalike: like "straße" on page 1, row 10`},
		{[]string{"é", "e\u0301"}, `source-id-lookalike: like "é" on page 1, row 10`},
		{[]string{" 7", "7\u00a0"}, `source-id-lookalike: like " 7" on page 1, row 10`},
	} {
		var ids IDs
		var got []string
		for i, id := range c.ids {
			if c.want != "" {
				got = nil
			}
			_, problems := ids.Read([]byte(id), i+1, 10*(i+1), nil)
			for _, p := range problems {
				got = append(got, p.Rule.Code+": "+p.Detail.In(validate.English))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, "; "), c.ids)
	}
}

func TestExpectedIDsAreNotYetRead(t *testing.T) {
	var ids IDs
	for n, id := range []string{"gone", "kept", "renamed"} {
		assert.Equal(t, n, ids.Expect([]byte(id)))
	}
	for _, c := range []struct {
		id   string
		want Sighting
	}{{"kept", Sighting{Number: 1}}, {"RENAMED", Sighting{Number: 3}}} {
		got, problems := ids.Read([]byte(c.id), 2, 1, nil)
		assert.Equal(t, c.want, got)
		assert.Empty(t, problems)
	}
	again, _ := ids.Read([]byte("kept"), 3, 1, nil)
	assert.Equal(t, Sighting{Number: 1, FirstPage: 2}, again)

	unread := map[int]string{}
	for n, id := range ids.Unread() {
		unread[n] = string(id)
	}
	assert.Equal(t, map[int]string{0: "gone", 2: "renamed"}, unread)
}
