package normalize

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

func TestFileURLsAreStoredAsGiven(t *testing.T) {
	const at = "https://cdn.example.org/"
	for codes, urls := range map[string][]string{
		"": {
			at + "a.jpg", "http://cdn.example.org:8080/a", "HTTPS://CDN.example.org/A.JPG", "https://example.org",
			at + "Z%C3%BCrich%20See.jpg", at + "a.jpg?w=1&section=2", at + "a.pdf#page=2", at + `a.jpg?q="<b>\`, at + "a/../b's(1).jpg",
			at + "expires/a.jpg?v=expires", at + "a.jpg?e=1", at + "a.jpg?signature=abc",
		},
		"file-url-unencoded": {at + "my file.jpg", at + "Zürich.jpg", at + "a.jpg?q=a b", at + "a.jpg ", "https://zürich.example/a.jpg"},
		"file-expiring": {
			at + "a?X-Amz-Expires=3600&X-Amz-Signature=abc", at + "a?X-Goog-Signature=abc&X-Goog-Expires=60", at + "a?Expires=1776007800&Signature=abc",
			at + "a?se=2026-04-12T15%3A30Z&sig=abc", at + "a?Policy=abc&Signature=abc", at + "a?hdnts=exp=1776007800~hmac=abc",
		},
		"file-url-unusual": {
			"https://[2001:db8::1]/a", "https://cms/a.png", "https://u:p@example.org/a", "https://example.org./a", at + strings.Repeat("a", longURL),
		},
		"file-expiring file-url-unencoded": {at + "ü?Expires=1&Signature=abc"},
	} {
		for _, url := range urls {
			verify(t, &Normalizer{Type: File}, []row{{url, url, codes}})
			verify(t, &Normalizer{Type: Image}, []row{{url, url, codes}})
		}
	}
	checkJSON(t, &Normalizer{Type: File}, []row{{`"https:\/\/example.org\/a?b\u0026c"`, `"https://example.org/a?b&c"`, ""}})
	assert.Equal(t, at+"Z%C3%BCrich%20See.jpg", firstProblem(t, &Normalizer{Type: File}, at+"Zürich See.jpg").Send)
}

func TestInvalidFileURLs(t *testing.T) {
	for why, urls := range map[string][]string{
		"no scheme and host": {"a.jpg", "/images/a.jpg", "www.example.org/a.jpg", "https:/example.org/a"},
		"https: is missing":  {"//example.org/a.jpg"},
		"not http or https":  {"ftp://example.org/a.jpg", "file:///a.jpg"},
		"a data: URL":        {"data:image/png;base64,AAAA"},
		"starts with a":      {" https://example.org/a.jpg"},
		"a bad host or port": {"https://", "https:///a.jpg", "https://a b/c", "https://example.org:99999/a", "https://example.org/100%.jpg", "https://example.org/a\n"},
	} {
		n := &Normalizer{Type: Image}
		verify(t, n, all(unreadable, "file-url-invalid", urls...))
		for _, url := range urls {
			assert.Contains(t, firstProblem(t, n, url).Detail.In(validate.English), why, url)
		}
	}
	checkJSON(t, &Normalizer{Type: File}, all("", "file-url-invalid", "0", "false"))
}

func TestPlainURLsNeedNoParse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		url := rapid.StringMatching(`https://[a.:@%-]{0,3}/[ -~ü]{0,4}`).Draw(t, "url")
		if isPlainURL([]byte(url)) {
			_, err := httpx.Parse(url)
			require.NoError(t, err)
			require.False(t, strings.ContainsAny(url, ` ü"\`))
		}
	})
}

func TestFilesAreJudgedByTheirBytes(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0"/></svg>`
	for _, c := range []struct {
		file, image bool
		heads       []string
	}{
		{true, true, []string{
			"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\xff\xd8\xff\xe0\x00\x10JFIF\x00", "GIF89a\x01\x00", "RIFF\x00\x00\x00\x00WEBPVP8 ",
			"\x00\x00\x00\x1cftypavif\x00\x00\x00\x00avifmif1miaf", svg, "<svg/>", "\xef\xbb\xbf\n" + svg, "<!-- made by hand -->" + svg,
			"<!-- " + strings.Repeat("licence ", 1000) + "-->" + svg,
			`<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE svg [<!ENTITY a "b">]>` + svg,
		}},
		{true, false, []string{
			"%PDF-1.7\n", "PK\x03\x04\x14\x00", "a,b\n1,2\n", "Not found", `{"error":"gone"}`, "\x00\x01\x02",
			`<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>`, `<?xml version="1.0"?><feed>` + svg + `</feed>`,
		}},
		{false, false, []string{
			"", "<!DOCTYPE html><title>a</title>", "<HTML lang=de><body>a", "\xef\xbb\xbf\n <html>", "<h1>Not found</h1>", "<!-- a --><html>",
			"<!doctype html><html><body>" + svg, "<div>" + svg + "</div>", "<!doctype html>" + svg + "<p>Sign in</p>",
			`<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">` + svg,
		}},
	} {
		for _, head := range c.heads {
			content := Sniff([]byte(head))
			for kind, want := range map[Type]bool{File: c.file, Image: c.image} {
				p, bad := content.Check(kind)
				assert.Equal(t, want, !bad, "%.80q is %s, as %s", head, content, kind)
				assert.Equal(t, bad, p.Rule == fileContent)
			}
		}
	}
}

func TestSeveralURLsInOneValue(t *testing.T) {
	const url = "https://example.org/a.png"
	for between, split := range map[string]string{"|": `"|"`, ", ": `","`, ";": `";"`, " ": `" "`, "\n": `"\n"`} {
		p := firstProblem(t, &Normalizer{Type: Image}, url+between+url)
		assert.Equal(t, "file-url-invalid", p.Rule.Code)
		assert.Equal(t, "add split: "+split+" to the field", p.OperatorFix.In(validate.English))
	}
	for _, proxied := range []string{"https://cdn.example.org/w=80,q=75/" + url, "https://cdn.example.org/?url=" + url} {
		verify(t, &Normalizer{Type: Image}, []row{{proxied, proxied, ""}})
	}
}

func TestAFileThatIsNotWhatItsNameSays(t *testing.T) {
	for _, c := range []struct {
		name    string
		content Content
		wrong   bool
	}{
		{"a.pdf?v=1", "application/json", true}, {"a.PDF", "image/png", true}, {"a.docx", "text/plain", true},
		{"a.pdf", "application/pdf", false}, {"a.jpg", "image/webp", false}, {"a.xlsx", "application/zip", false},
		{"a.mp3", "application/octet-stream", false}, {"get.php", "application/json", false},
	} {
		_, wrong := c.content.CheckName("https://example.org/" + c.name)
		assert.Equal(t, c.wrong, wrong, c)
	}
}
