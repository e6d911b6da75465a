package normalize

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

func TestCleanTextIsKeptAndGivesNothing(t *testing.T) {
	var rows []row
	for _, text := range []string{
		"Jazz Night", "  padded  ", "two\nlines\tand a tab", "0", "false", "null", `C:\temp\new`, "a/b", "100%", "a;b", "#1",
		"Zürich", "Genève", "São Paulo", "SÃO PAULO", "Âge d’or", "château", "Ångström", "Åre", "naïve", "Þórður", "IRMÃ E IRMÃO",
		"«Fête»", "– „Zitat“ …", "€ 12.–", "東京", "Привет", "مرحبا", "🎷👩‍👩‍👧", "a\u00a0b", "\u200b", "bell\a", "a\u2028b",
	} {
		rows = append(rows, row{text, text, ""})
	}
	verify(t, &Normalizer{Type: Text}, rows)
	verify(t, &Normalizer{Type: Textarea}, rows)
}

func TestTextIsEscaped(t *testing.T) {
	verify(t, &Normalizer{}, []row{
		{`a & b < c > d " e ' f`, "a &amp; b &lt; c &gt; d &quot; e &#039; f", ""},
		{"l'été", "l&#039;été", ""},
		{"->", "-&gt;", ""},
		{"&", "&amp;", ""},
		{"a\r\nb\rc\n\rd", "a\nb\nc\n\nd", ""},
		{"a\x00b", "ab", ""},
		{"\x00", null, ""},
		{"<\x00b>a", "a", ""},
		{"<b>a\r\nb</b>\r", "a\nb\n", ""},
	})
	checkJSON(t, &Normalizer{}, []row{
		{`0`, `"0"`, ""},
		{`false`, `"false"`, "text-not-string"},
		{`true`, `"true"`, "text-not-string"},
		{`1.50`, `"1.50"`, ""},
		{`-1E+3`, `"-1E+3"`, ""},
		{`9007199254740993`, `"9007199254740993"`, ""},
		{`"\u003cb\u003ea\u003c\/b\u003e \u0026 \u0027"`, `"a &amp; &#039;"`, ""},
		{`"\u00fc\ud83c\udfb7\/"`, `"ü🎷/"`, ""},
	})
}

func TestTagsAreRemoved(t *testing.T) {
	verify(t, &Normalizer{}, []row{
		{"<p>Ein <b>Fest</b></p>", "Ein Fest", ""},
		{"<P CLASS=x>a</P>", "a", ""},
		{"<p> a </p>", " a ", ""},
		{`<a href="/x?a=1&b=2" title='1 > 0'>a</a>`, "a", ""},
		{`<img src=x onerror="alert(1)">a`, "a", ""},
		{"<a\nhref = \"x\"\n>a</a >", "a", ""},
		{"a<!-- <b>note</b> -->b", "ab", ""},
		{"<!DOCTYPE html><html><body>a</body></html>", "a", ""},
		{"<textarea><b>a</b></textarea>", "&lt;b&gt;a&lt;/b&gt;", ""},
		{"<p></p>", null, ""},
		{"<p> <br/>\u00a0</p>", null, ""},
	})
}

func TestOnlyTerminatedEntitiesAreDecoded(t *testing.T) {
	const warns = "text-entities"
	rows := []row{
		{"Tom &amp; Jerry", "Tom &amp; Jerry", warns},
		{"Z&uuml;rich &#252; &#xFC; &#XfC;", "Zürich ü ü ü", warns},
		{"&quot;&#39;&apos;&#039;", "&quot;&#039;&#039;&#039;", warns},
		{"&amp;amp; &amp;lt;", "&amp;amp; &amp;lt;", warns},
		{"&lt;script&gt;a&lt;/script&gt;", "&lt;script&gt;a&lt;/script&gt;", warns},
		{"a&#13;&#10;b&#13;", "a\nb\n", warns},
		{"&semi;&fjlig;&CounterClockwiseContourIntegral;", ";fj∳", warns},
		{"&nbsp;", null, warns},
		{"<p>&nbsp;</p>", null, warns},
		{`<a href="?a=1&amp;b=2">a</a>`, "a", warns},
		{"?id=1&section=2&copy=3", "?id=1&amp;section=2&amp;copy=3", ""},
		{"&amp &lt &#65 &#x41", "&amp;amp &amp;lt &amp;#65 &amp;#x41", ""},
		{"R&D; &notit; &; &#; &#x; &#1a;", "R&amp;D; &amp;notit; &amp;; &amp;#; &amp;#x; &amp;#1a;", ""},
		{"&am<b></b>p;", "&amp;amp;", ""},
		{"<xmp>a & b</xmp>", "a &amp; b", ""},
		{"<plaintext>a&b", "a&amp;b", ""},
	}
	verify(t, &Normalizer{}, rows)
	for i := range rows {
		rows[i].in = "<!doctype html>" + rows[i].in // sends the text through bluemonday
	}
	verify(t, &Normalizer{}, rows)
}

func TestTextLost(t *testing.T) {
	const warns = "text-lost"
	verify(t, &Normalizer{}, []row{
		{"Mail <info@example.org> an", "Mail  an", warns},
		{"<https://example.org>", null, warns},
		{"Kinder <12 Jahre", "Kinder &lt;12 Jahre", warns},
		{"a <= b", "a &lt;= b", warns},
		{"a <", "a &lt;", warns},
		{"a<b", "a", warns},
		{`a<a href="x>b`, "a", warns},
		{"List<String> a", "List a", warns},
		{"a<!-- open", "a", warns},
		{"a<![CDATA[b]]>c", "ac", warns},
		{"a<?php b ?>c", "ac", warns},
		{"a</3 b", "a", warns},
		{"a<script>b()</script>c", "ac", warns},
		{"a<STYLE>p{}</STYLE>c", "ac", warns},
		{"a<iframe>b</iframe>c", "ac", warns},
		{"<title>a</title>b", "b", warns},
		{"a<script>b", "a", warns},
		{"1 < 2", "1 &lt; 2", ""},
		{"1 <\n2", "1 &lt;\n2", ""},
		{"1 <\u00a02", "1 &lt;\u00a02", warns},
		{"2 > 1", "2 &gt; 1", ""},
		{"<h2>a</h2> <sup>b</sup> <!---->", "a b ", ""},
	})
}

func TestTextGlued(t *testing.T) {
	const warns = "text-glued"
	verify(t, &Normalizer{}, []row{
		{"<p>a</p><p>b</p>", "ab", warns},
		{"a<br>b", "ab", warns},
		{"a<BR />b", "ab", warns},
		{"<ul><li>ä</li><li><b>ö</b></li></ul>", "äö", warns},
		{"<td>1</td><td>2</td>", "12", warns},
		{"<p>a</p><!-- > --><p>b</p>", "ab", warns},
		{"<p>a</p>\n<p>b</p>", "a\nb", ""},
		{"a <br>b", "a b", ""},
		{"a<br>\u00a0b", "a\u00a0b", ""},
		{"<b>F</b>est", "Fest", ""},
		{"<div><p>a</p></div><br>", "a", ""},
		{"<p>a</p> b<i>c</i>", "a bc", ""},
	})
}

func TestMojibakeIsNamedAndKept(t *testing.T) {
	for text, detail := range map[string]string{
		"ZÃ¼rich":     `"Ã¼" was probably "ü"`,
		"CafÃ©":       `"Ã©" was probably "é"`,
		"Ã„pfel":      `"Ã„" was probably "Ä"`,
		"Ã\u0084pfel": "\"Ã\u0084\" was probably \"Ä\"",
		"20Â°C":       `"Â°" was probably "°"`,
		"itâ€™s":      `"â€™" was probably "’"`,
		"5 â‚¬":       `"â‚¬" was probably "€"`,
		"cÅ“ur":       `"Å“" was probably "œ"`,
		"ðŸŽ·":        `"ðŸŽ·" was probably "🎷"`,
	} {
		verify(t, &Normalizer{}, []row{{text, text, "text-mojibake"}, {"<b>" + text + "</b>", text, "text-mojibake"}})
		assert.Equal(t, detail, firstProblem(t, &Normalizer{}, text).Detail.In(validate.English))
	}
}

func TestTextWarningsQuoteThePlace(t *testing.T) {
	for text, detail := range map[string]string{
		"an <info@example.org> oder <b@example.org>": "<info@example.org> may be dropped",
		"Kinder <12 Jahre":                           "<12 may be dropped",
		"<p>am See</p><p>Eintritt frei</p>":          `the stored text has "SeeEintritt"`,
		"R&D in Z&uuml;rich":                         "has &uuml;",
	} {
		assert.Equal(t, detail, firstProblem(t, &Normalizer{}, text).Detail.In(validate.English))
	}
}

func TestTextThatAnotherProgramWouldStoreDifferently(t *testing.T) {
	verify(t, &Normalizer{}, []row{
		{"10<sup>3</sup> kg", "103 kg", "text-glued"},
		{"<s>40</s>30", "4030", "text-glued"},
		{"m<sup>2</sup>, un<b>ter</b>, 1 <b>2</b>", "m2, unter, 1 2", ""},
		{"<a title=l'été>Fest</a> heute", "Fest heute", "text-lost"},
		{`<a title="l'été > 2">Fest</a>`, "Fest", ""},
		{"Z\ufffdrich", "Z\ufffdrich", "text-damaged"},
		{"10\u0096 12", "10\u0096 12", "text-damaged"},
		{"«10\u00a0°C» ﬁn", "«10\u00a0°C» ﬁn", ""},
	})
	checkJSON(t, &Normalizer{}, []row{
		{`9223372036854775807`, `"9223372036854775807"`, ""},
		{`-9223372036854775809`, `"-9223372036854775809"`, "text-not-string"},
	})
	assert.JSONEq(t, `"a &lt;\u00a0b < c"`, string(AppendUnescaped(nil, jsonx.Quote("a &lt;\u00a0b &lt; c"))))
}
