package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

// tryLock uses a file beside the store, which the system releases when the process dies.
func (s *sqlite) tryLock(_ context.Context, name string) (sharedLock, error) {
	sum := sha256.Sum256([]byte(name))
	path := fmt.Sprintf("%s-lock-%x", s.path, sum[:6])
	for {
		file := flock.New(path, flock.SetPermissions(0o666))
		locked, err := file.TryLock()
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, ErrLocked
		}
		// The holder before us removes the file, so ours may be one that has no name any more.
		held, _ := file.Stat()
		if named, _ := os.Stat(path); os.SameFile(held, named) {
			return fileLock{file}, nil
		}
		_ = file.Unlock()
	}
}

type fileLock struct{ file *flock.Flock }

func (fileLock) isHeld() bool { return true }

func (l fileLock) release() {
	err := os.Remove(l.file.Path())
	_ = l.file.Unlock()
	if err != nil {
		_ = os.Remove(l.file.Path()) // Windows removes only a file that nobody has open
	}
}
