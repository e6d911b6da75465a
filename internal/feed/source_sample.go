package feed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/httpx"
)

// Stdin is the source that stands for standard input.
const Stdin = "-"

var (
	hostLike  = regexp.MustCompile(`(?i)^([^/@]*@)?(localhost|([a-z0-9-]+\.)+[a-z]{2,}|\d+(\.\d+){3})(:\d+)?($|[/?])`)
	withLogin = regexp.MustCompile(`^([^/:@]+):[^/\\]*@`)
	fileLike  = regexp.MustCompile(`(?i)^[^/?]*\.(jsonl?|ndjson|csv|tsv|xml|rss|atom|txt|ya?ml)$`)
)

func (f *Feed) newSample(path string) (importer.Source, error) {
	if path == Stdin && f.options.Twice {
		return nil, errors.New("--twice cannot read standard input twice")
	}
	if path == Stdin {
		return importer.Sample{Name: "standard input", Open: func() (io.ReadCloser, error) { return f.overrides.Stdin(), nil }}, nil
	}
	shown := f.shownPath(path)
	info, err := os.Stat(path)
	switch {
	case err != nil && hostLike.MatchString(shown) && !fileLike.MatchString(shown):
		return nil, fmt.Errorf("there is no file %s; did you mean https://%[1]s?", shown)
	case err != nil:
		return nil, fmt.Errorf("cannot read the sample %s: %w", shown, errors.Unwrap(err))
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; a sample is one saved page", shown)
	}
	return importer.Sample{Name: shown, Open: func() (io.ReadCloser, error) { return os.Open(path) }}, nil
}

// shownPath masks a path, since it may be a URL that lacks its scheme.
func (f *Feed) shownPath(path string) string {
	configured, _ := f.config.URL.Get()
	if f.overrides.Source == "" && strings.Contains(configured.Masked, httpx.Mask) {
		path = configured.Masked
	}
	return withLogin.ReplaceAllString(httpx.MaskURL(path), "$1:"+httpx.Mask+"@")
}
