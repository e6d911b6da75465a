package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flyo-import/flyo-import/internal/store"
)

// A cursor is where a page starts. Going by id, no row is skipped or repeated when others come and go.
type cursor struct {
	page, size int
	after      string // an id, or the start of a long one
	digest     string // of the whole id, if it is a long one
}

// Proxies refuse long headers, so a link has only so many bytes of an id.
const maxCursorID = 200

var base64URL = base64.RawURLEncoding

func cursorAfter(id string, page, size int) cursor {
	if len(id) <= maxCursorID {
		return cursor{page: page, size: size, after: id}
	}
	return cursor{page, size, id[:maxCursorID], digestOf([]byte(id))}
}

func digestOf(id []byte) string {
	sum := sha256.Sum256(id)
	return base64URL.EncodeToString(sum[:16])
}

func (c cursor) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%d.%d.%s.%s", c.page, c.size, base64URL.EncodeToString([]byte(c.after)), c.digest), ".")
}

func parseCursor(text string) (c cursor, ok bool) {
	if text == "" {
		return cursor{page: 1}, true
	}
	var encoded string
	if _, err := fmt.Sscanf(text, "%d.%d.%s", &c.page, &c.size, &encoded); err != nil {
		return c, false
	}
	encoded, c.digest, _ = strings.Cut(encoded, ".")
	after, err := base64URL.DecodeString(encoded)
	c.after = string(after)
	return c, err == nil && c.page > 1 && c.size > 0
}

var errPlaceLost = errors.New("the row at which the last page ended has been deleted; read the feed again from its first page")

// resolve returns the id behind which the page starts.
func (c cursor) resolve(ctx context.Context, feed *store.Feed) (string, error) {
	if c.digest == "" {
		return c.after, nil
	}
	found, alike := "", 0
	err := feed.IDs(ctx, c.after, func(id []byte) error {
		if !bytes.HasPrefix(id, []byte(c.after)) {
			return io.EOF
		}
		alike++
		if digestOf(id) == c.digest {
			found = string(id)
			return io.EOF
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return "", err
	case found != "":
		return found, nil
	case alike == 0: // the row is gone, and no other could be on the wrong side of it
		return c.after, nil
	}
	return "", errPlaceLost
}
