package server

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// A version tells one state of a page from another.
type version struct {
	// modified may be ahead of the clock. The header then gives an earlier time, which never counts as current.
	modified int64
	tag      string
}

// versionOf takes in the body, which also depends on the config and on the token.
func versionOf(modified int64, body io.Reader) (version, error) {
	sum := xxh3.New()
	_, err := io.Copy(sum, body)
	return version{modified, fmt.Sprintf(`"%d-%x"`, modified, sum.Sum64())}, err
}

func (v version) setHeaders(w http.ResponseWriter) {
	w.Header().Set("ETag", "W/"+v.tag) // weak, since it is the same with and without gzip
	w.Header().Set("Last-Modified", time.Unix(min(v.modified, time.Now().Unix()), 0).UTC().Format(http.TimeFormat))
	w.Header().Set("Cache-Control", "private, no-cache")
}

// isKnownTo reports whether the client has asked for the page only if it has changed, and it has not.
func (v version) isKnownTo(r *http.Request) bool {
	if known := strings.Join(r.Header.Values("If-None-Match"), ","); known != "" {
		return slices.ContainsFunc(strings.Split(known, ","), func(other string) bool {
			other = strings.TrimPrefix(strings.TrimSpace(other), "W/")
			return other == v.tag || other == "*"
		})
	}
	since, err := http.ParseTime(r.Header.Get("If-Modified-Since"))
	return err == nil && v.modified <= since.Unix()
}
