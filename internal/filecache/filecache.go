// Package filecache remembers between runs which files have passed their check.
//
// Its one file has a line for each: a hash in place of the URL, the time, the kind of content, and a checksum of those.
package filecache

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2/maybe"
)

const (
	fileName = "passed-files-1"
	// Another run may ask for a longer time than this one does.
	keepAtLeast = 7 * 24 * time.Hour
)

// A Cache is safe for concurrent use.
type Cache struct {
	path   string
	maxAge time.Duration

	mu      sync.Mutex
	entries map[string]entry
	hasNews bool
}

type entry struct {
	at      time.Time
	content string
}

// Open cannot fail: what it cannot read is not remembered.
func Open(folder string, maxAge time.Duration) *Cache {
	c := &Cache{path: filepath.Join(folder, fileName), maxAge: maxAge, entries: map[string]entry{}}
	c.load()
	return c
}

func checksum(line string) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(line))), 16)
}

func (c *Cache) load() {
	data, _ := os.ReadFile(c.path)
	for line := range strings.Lines(string(data)) {
		sum, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		parts := strings.SplitN(rest, " ", 3)
		if len(parts) != 3 || sum != checksum(rest) {
			continue
		}
		millis, _ := strconv.ParseInt(parts[1], 10, 64)
		if at := time.UnixMilli(millis); at.After(c.entries[parts[0]].at) && !at.After(time.Now()) {
			c.entries[parts[0]] = entry{at, parts[2]}
		}
	}
}

// Recall returns the kind of content that was remembered under a key, unless that is too long ago.
func (c *Cache) Recall(key string) (content string, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.entries[key]
	return e.content, found && time.Since(e.at) < c.maxAge
}

// Remember takes a key without spaces.
func (c *Cache) Remember(key, content string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[key] = entry{time.Now(), content}
	c.hasNews = true
}

// Save keeps what another process has saved since Open.
func (c *Cache) Save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasNews {
		return nil
	}
	c.load()
	var out bytes.Buffer
	for key, e := range c.entries {
		if time.Since(e.at) < max(c.maxAge, keepAtLeast) {
			line := fmt.Sprint(key, " ", e.at.UnixMilli(), " ", e.content)
			fmt.Fprintln(&out, checksum(line), line)
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(c.path, out.Bytes(), 0o666)
}
