package idset

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSetAgreesWithAMap(t *testing.T) {
	var set Set[string]
	model, random := map[string]int{}, rand.New(rand.NewPCG(1, 1))
	var values []*string
	var buffer []byte // reused, as a page is
	for i := range 5 * entriesPerBlock {
		key := strconv.Itoa(random.IntN(4 * entriesPerBlock))
		if i%1000 == 0 {
			key = strings.Repeat("x", []int{0, bytesPerBlock, bytesPerBlock + 1}[i/1000%3])
		}
		buffer = append(buffer[:0], key...)
		want, known := model[key]
		n, found := set.Find(buffer)
		require.True(t, found == known && (!found || n == want), "Find(%.20q) = %d, %t", key, n, found)
		if !known {
			want = len(model)
			model[key] = want
		}
		n, added := set.Add(buffer)
		require.True(t, added != known && n == want, "Add(%.20q) = %d, %t", key, n, added)
		if added {
			*set.Value(n) = key
			values = append(values, set.Value(n))
		}
	}
	require.Equal(t, len(model), set.Len())
	for key, n := range model {
		require.Equal(t, key, string(set.Key(n)))
		require.Equal(t, key, *set.Value(n))
		require.Same(t, values[n], set.Value(n))
	}
}
