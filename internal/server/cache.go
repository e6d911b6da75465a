package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// setValidators tells a client how to ask whether the page has changed, and reports whether it has asked and it has not.
// modified may be ahead of the clock. The header then gives an earlier time, which never counts as current.
func setValidators(w http.ResponseWriter, r *http.Request, modified int64) (isCurrent bool) {
	tag := fmt.Sprintf(`"%d-%s"`, modified, digestOf([]byte(r.URL.Query().Get("cursor")))[:8])
	w.Header().Set("ETag", "W/"+tag) // weak, since it is the same with and without gzip
	w.Header().Set("Last-Modified", time.Unix(min(modified, time.Now().Unix()), 0).UTC().Format(http.TimeFormat))
	w.Header().Set("Cache-Control", "private, no-cache")
	if known := strings.Join(r.Header.Values("If-None-Match"), ","); known != "" {
		return slices.ContainsFunc(strings.Split(known, ","), func(other string) bool {
			other = strings.TrimPrefix(strings.TrimSpace(other), "W/")
			return other == tag || other == "*"
		})
	}
	since, err := http.ParseTime(r.Header.Get("If-Modified-Since"))
	return err == nil && modified <= since.Unix()
}
