package jsonx

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomString(random *rand.Rand) string {
	text := ""
	for range random.IntN(4) {
		text += pick(random, "a", "b", "n", `\u0061`, "ü", `\u00FC`, `\ud83c\udfb7`, `\n`, `\t`, `\u0000`, `\"`, `\\`, `\/`, "/", "<", "[", "}")
	}
	return `"` + text + `"`
}

func randomValue(random *rand.Rand, depth int) string {
	kind := random.IntN(2 + 2*min(depth, 1))
	switch kind {
	case 0:
		return pick(random, "null", "true", "0", "-0", "1.0", "1E3", "9007199254740993")
	case 1:
		return randomString(random)
	}
	members := make([]string, random.IntN(5))
	for i := range members {
		if members[i] = pick(random, "", "\n ") + randomValue(random, depth-1) + pick(random, "", " "); kind == 3 {
			members[i] = randomString(random) + ":" + members[i]
		}
	}
	return "[{"[kind-2:kind-1] + strings.Join(members, ",") + "]}"[kind-2:kind-1]
}

// canonical relies on encoding/json, which sorts keys, lets the last repeat win and can keep a number's spelling.
func canonical(t *testing.T, value []byte) string {
	var decoded any
	dec := json.NewDecoder(bytes.NewReader(value))
	dec.UseNumber()
	require.NoError(t, dec.Decode(&decoded))
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	require.NoError(t, enc.Encode(decoded))
	return strings.TrimSpace(out.String())
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var scratch []byte
	for range 2000 {
		text := randomValue(random, 3)
		value := []byte(text)
		want := canonical(t, value)
		require.True(t, Valid(value), text)
		require.Equal(t, "kept"+want, string(AppendCanonical([]byte("kept"), value)), text)
		require.Equal(t, want, canonical(t, Rewrite(value, strings.Clone)), text)

		switch value[0] {
		case '"':
			var plain string
			require.NoError(t, json.Unmarshal(value, &plain))
			require.Equal(t, plain, string(Text(value, &scratch)))
		case '{':
			var members map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(value, &members))
			require.Len(t, Object(value), len(members))
			for name, member := range Object(value) {
				require.Equal(t, string(members[name]), string(member))
			}
		default:
			require.Equal(t, text, String(value))
		}
		require.Equal(t, text, string(value), "the input is left alone")
	}
}

func TestTooDeep(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	for _, outside := range []int{0, 2, MaxDepth - 1} {
		assert.False(t, TooDeep(nested(MaxDepth-outside), outside))
		assert.True(t, TooDeep(nested(MaxDepth-outside+1), outside))
	}
	assert.False(t, TooDeep([]byte(`["`+strings.Repeat("{", 2000)+`"`+strings.Repeat(",{}", 2000)+`]`), 0))
}

func TestRewriteAndExcerpt(t *testing.T) {
	hide := strings.NewReplacer("42", "x").Replace
	assert.Equal(t, `{"b":["x",1.50,null],"x":"axb"}`, string(Rewrite([]byte(`{"b": [42, 1.50, null], "42": "a4\u0032b"}`), hide)))
	assert.Nil(t, Rewrite(nil, hide))

	full := strings.Repeat("ü", 300)
	for value, want := range map[string]string{
		`[1]`: `[1]`, `"` + full + `"`: `"` + full + `"`, `"` + full + `a"`: `"` + full + `…"`, `["` + full + `"]`: `"[\"` + strings.Repeat("ü", 298) + `…"`,
	} {
		assert.Equal(t, want, string(Excerpt([]byte(value))))
	}
}
