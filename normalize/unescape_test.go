package normalize

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

func TestUnescapedTextIsStoredAsItWas(t *testing.T) {
	pieces := []string{"&", "&amp;", "&lt;", "<", ">", " ", "\u00a0", "b", "amp;", "lt", ";", "#", "39", `"`, "'", "\n", `\`, "/", "!--", "uuml"}
	random, n := rand.New(rand.NewPCG(1, 1)), Normalizer{}
	for range 20_000 {
		text := "x"
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		stored, _ := n.Append(nil, jsonx.Quote(text))
		again, _ := n.Append(nil, AppendUnescaped(nil, stored))
		require.Equal(t, string(stored), string(again), text)
	}
	require.Equal(t, `"a < b & &lt;i> &amp;lt; 'c'"`, string(AppendUnescaped(nil, []byte(`"a &lt; b &amp; &lt;i&gt; &amp;lt; &#039;c&#039;"`))))
}
