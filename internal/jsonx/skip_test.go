package jsonx

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var skipSeeds = []string{
	`[{"a":1,"b":[true,false,null],"c":{"d":-0.5e+10,"e":"x\"\\\/\b\f\n\r\t\u00e4\ud83d\ude00 und mehr Täxt"}}, {} ,[ ], 10E2]`,
	`"0123456789abcdef\u0000"`, ` -12.0 `, `{"a" : "b" , "a":{ }}`,
	strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth), strings.Repeat(`{"":`, MaxDepth) + "[]" + strings.Repeat("}", MaxDepth),
}

func checkSkip(t *testing.T, data []byte) (isValid bool) {
	got := SkipSpace(data, SkipValue(data, SkipSpace(data, 0), 0)) == len(data)
	if want := Valid(data) && !TooDeep(data, 0); got != want {
		t.Fatalf("%q: got %v, want %v", data, got, want)
	}
	return got
}

func FuzzSkip(f *testing.F) {
	for _, seed := range skipSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkSkip(t, data) })
}

func TestSkipAgreesWithTheDecoderOnEditedJSON(t *testing.T) {
	const signs = "\"\\{}[],:01-+.eEud8c_x \t\n\x00\x1f\x7f\x80\xa2\xdc\xff"
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 200_000 {
		text := skipSeeds[random.IntN(4)]
		for range 1 + random.IntN(2) {
			at, sign := random.IntN(len(text)), random.IntN(len(signs))
			text = text[:at] + signs[sign:sign+random.IntN(2)] + text[at+random.IntN(2):]
		}
		if checkSkip(t, []byte(text)) {
			valid++
		}
	}
	if valid < 10_000 || valid > 190_000 {
		t.Fatalf("%d were valid, so one side is hardly tested", valid)
	}
}
