package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// lock uses a file beside the store, which the system releases when the process dies.
func (s *sqlite) lock(ctx context.Context, _ *sql.Conn, name string, wait bool) (func(), error) {
	sum := sha256.Sum256([]byte(name))
	path := fmt.Sprintf("%s-lock-%x", s.path, sum[:6])
	for {
		file := flock.New(path, flock.SetPermissions(0o666))
		locked, err := file.TryLock()
		if err == nil && !locked && wait {
			locked, err = file.TryLockContext(ctx, 5*time.Millisecond)
		}
		if err != nil {
			return nil, err
		} else if !locked {
			return nil, ErrLocked
		}
		// The holder before us removes the file, so ours may be one that has no name any more.
		held, _ := file.Stat()
		if named, _ := os.Stat(path); os.SameFile(held, named) {
			return func() {
				err := os.Remove(path)
				if _ = file.Unlock(); err != nil {
					_ = os.Remove(path) // Windows removes only a file that nobody has open
				}
			}, nil
		}
		_ = file.Unlock()
	}
}
