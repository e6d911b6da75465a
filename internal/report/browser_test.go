package report

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/testenv"
)

func TestTheHTMLPageInABrowser(t *testing.T) {
	ctx, server := testenv.Browser(t), testenv.NewServer(t)
	server.Handle("/", testenv.OK(render(t, "html", hostileDiff(t), false), "Content-Type: text/html"))
	type look struct {
		Overflow, Active, Loaded int
		Background, Text         string
	}
	for _, c := range []struct {
		width             int64
		media, scheme, on string
	}{
		{1200, "screen", "light", "rgb(255, 255, 255)"},
		{360, "screen", "dark", "rgb(18, 22, 28)"},
		{718, "print", "dark", "rgb(255, 255, 255)"},
	} {
		require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(c.width, 800), chromedp.Navigate(server.URL)))
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Media: c.media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: c.scheme}},
		})
		require.NoError(t, err)
		got, err := chromedp.Run(ctx, chromedp.Evaluate[look](`({
			Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
			Active: document.querySelectorAll("img, script, link, iframe, a").length,
			Loaded: performance.getEntriesByType("resource").length,
			Background: getComputedStyle(document.body).backgroundColor,
			Text: document.body.innerText})`))
		require.NoError(t, err)
		assert.Equal(t, look{Background: c.on, Text: got.Text}, got, c)
		for _, text := range []string{"<img src=//evil.example/x", "What to fix", "Changes", "Rows as sent and as stored"} {
			assert.Contains(t, got.Text, text)
		}
	}
}
