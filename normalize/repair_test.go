package normalize

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

func TestNumbers(t *testing.T) {
	// What is stored with no decimal, with "." and with ",". Nothing means number-invalid.
	for sent, want := range map[string][3]string{
		`12.50`:                    {"12.50", "12.50", "12.50"},
		`1e400`:                    {"1e400", "1e400", "1e400"},
		`"9007199254740993"`:       {"9007199254740993", "9007199254740993", "9007199254740993"},
		`" +007 "`:                 {"7", "7", "7"},
		`"15.50"`:                  {"15.50", "15.50", ""},
		`"12,5"`:                   {"12.5", "", "12.5"},
		`".5"`:                     {"0.5", "0.5", ""},
		`"1'250.50"`:               {"1250.50", "1250.50", ""},
		`"\u22121\u2019250.500"`:   {"-1250.500", "-1250.500", ""},
		`"1\u202f250\u202f000,50"`: {"1250000.50", "", "1250000.50"},
		`"1,250"`:                  {"", "1250", "1.250"},
		`"1.250"`:                  {"", "1.250", "1250"},
		`"0,250"`:                  {"0.250", "", "0.250"},
		`"1250,500"`:               {"1250.500", "", "1250.500"},
		`"1.250,50"`:               {"1250.50", "", "1250.50"},
		`"1,250,000"`:              {"1250000", "1250000", ""},
		`" "`:                      {"null", "null", "null"},
		`"CHF 20"`:                 {}, `"20.-"`: {}, `"20%"`: {}, `"12 50"`: {}, `"1'25"`: {}, `"1'250 000"`: {}, `"1.2.3"`: {},
		`"-"`: {}, `"."`: {}, `"5."`: {}, `"--5"`: {}, `"7.61235E+12"`: {}, `"NaN"`: {}, `"10-20"`: {}, `true`: {},
	} {
		for i, decimal := range []rune{0, '.', ','} {
			stored, codes := readJSON(&Normalizer{Type: Number, Decimal: decimal}, sent)
			assert.Equal(t, want[i], stored, "%s with %q", sent, decimal)
			assert.Equal(t, want[i] == "", codes == "number-invalid", sent)
			assert.True(t, stored == "" || jsonx.Valid([]byte(stored)), stored)
		}
	}
}

func TestBooleans(t *testing.T) {
	for want, values := range map[string][]string{
		"true":  {`true`, `1`, `"1"`, `"TRUE"`, `" Ja "`, `"oui"`, `"SÌ"`, `"Yes"`, `"WAHR"`},
		"false": {`false`, `0`, `"0"`, `"False"`, `"nein"`, `"NON"`, `"no"`},
		"null":  {`null`, `""`},
		"":      {`2`, `"maybe"`, `"x"`, `"-"`},
	} {
		for _, sent := range values {
			stored, codes := readJSON(&Normalizer{Type: Boolean}, sent)
			assert.Equal(t, want, stored, sent)
			assert.Equal(t, want == "", codes == "boolean-invalid", sent)
		}
	}
}

func TestReadableText(t *testing.T) {
	for sent, want := range map[string]string{
		"  plain\n\ntext ":        "plain\n\ntext",
		"own <b>line</b>\nbreaks": "own line\nbreaks",
		"<p>One</p><p>Two</p>":    "One\nTwo",
		"<P>One\n   wrapped</P>\r\n<p>&nbsp;</p>\n<div>Two</div>":     "One wrapped\nTwo",
		"One<br />\nTwo<br><br>Three":                                 "One\nTwo\n\nThree",
		"Bring:<ul><li>shoes<li>a <em>hat</em></ul>Thanks":            "Bring:\nshoes\na hat\nThanks",
		"<table><tr><td>Mo</td><td>9</td></tr><tr><td>Tu</table>":     "Mo 9\nTu",
		"<pre>a\n  b</pre>":                                           "a\n  b",
		"10<sup>3</sup> kg, 1<sup>er</sup>, <s>40</s>30, <b>J</b>azz": "10^3 kg, 1er, 40 30, Jazz",
		"Caf&eacute; &amp;amp; &lt;b&gt; &section 3 < 4":              "Café &amp;amp; &lt;b&gt; &amp;section 3 &lt; 4",
		"<p> </p><!-- note -->":                                       null,
	} {
		stored, codes := read(t, &Normalizer{Type: Textarea, Readable: true}, sent)
		assert.Equal(t, want, stored, sent)
		assert.Empty(t, codes, sent)
	}
	for sent, want := range map[string]string{"Write <info@example.org> today": "Write  today", "a<script>b()</script><p>c": "a\nc"} {
		stored, codes := read(t, &Normalizer{Type: Text, Readable: true}, sent)
		assert.Equal(t, want, stored)
		assert.Equal(t, "text-lost", codes)
	}
}
