package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/flyo-import/flyo-import/internal/testenv"
)

var (
	guideBlock  = regexp.MustCompile("(?s)```(console|yaml)\n(.*?)```")
	guidePrompt = regexp.MustCompile(`(?m)^\$ `)
	loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
)

// The addresses of the sample provider and of serve, as the guide writes them.
const (
	guideSample  = "http://127.0.0.1:8099"
	guideService = "http://127.0.0.1:8080"
)

// A guideReader types the guide's commands. Its servers listen on free ports in place of the guide's.
type guideReader struct {
	*project
	sample, service string
}

func TestTheGuideWorksAsItIsWritten(t *testing.T) {
	t.Parallel()
	reader := &guideReader{project: &project{t: t, dir: t.TempDir()}}
	commands := 0
	for _, block := range guideBlock.FindAllStringSubmatch(readFile(t, "../../docs/guide.md"), -1) {
		if block[1] == "yaml" {
			reader.write("flyo.yaml", reader.toRealPorts(block[2]))
			continue
		}
		for _, step := range guidePrompt.Split(block[2], -1)[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			exitCode := 0
			if strings.HasPrefix(shown, "✗") {
				exitCode = exitFindings
			}
			assert.Regexp(t, shortenedOutput(shown), reader.toGuidePorts(reader.enter(line, exitCode)), line)
			commands++
		}
	}
	assert.Greater(t, commands, 10)
	for _, name := range []string{"fixes.html", "changes.html", "report.json", "junit.xml"} {
		assert.FileExists(t, reader.path(name))
	}
}

// shortenedOutput matches an output of which the guide shows the parts around each "…".
// Columns may be wider than shown, since a free port has more digits.
func shortenedOutput(shown string) *regexp.Regexp {
	pattern := strings.NewReplacer("…\n", ".*", "…", ".*").Replace(regexp.QuoteMeta(shown))
	pattern = regexp.MustCompile(`  +`).ReplaceAllString(pattern, "  +")
	return regexp.MustCompile(`(?s)\A` + pattern + `\z`)
}

func (r *guideReader) toRealPorts(text string) string {
	return strings.NewReplacer(guideSample, r.sample, guideService, r.service).Replace(text)
}

func (r *guideReader) toGuidePorts(output string) string {
	return strings.ReplaceAll(output, r.sample, guideSample)
}

// enter runs one command line, and returns what it has printed.
func (r *guideReader) enter(line string, exitCode int) string {
	words := strings.Fields(r.toRealPorts(line))
	switch {
	case line == "flyo-import demo --serve":
		return r.startSample()
	case line == "flyo-import serve":
		r.service = r.serve().url
		return ""
	case words[0] == "curl":
		return r.fetch(words[1])
	}
	var stdout syncBuffer
	process := r.command(words[1:]...)
	process.Stdout = &stdout
	require.NoError(r.t, process.Start())
	require.Equal(r.t, exitCode, process.wait(), "%s\n%s", line, process.stderr.String())
	return stdout.String()
}

func (r *guideReader) startSample() string {
	var stdout syncBuffer
	process := r.command("demo", "--serve", "--listen=127.0.0.1:0")
	process.Stdout = &stdout
	require.NoError(r.t, process.Start())
	Eventually(r.t, "the sample provider listens", func() bool { return strings.Contains(stdout.String(), "flyo-import lint") })
	r.sample = loopbackURL.FindString(stdout.String())
	return stdout.String()
}

func (r *guideReader) fetch(url string) string {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, url, nil)
	require.NoError(r.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return string(body)
}
