// Package archive keeps a copy of each file that a feed's rows point to.
package archive

import (
	"context"
	"errors"
	"io"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
)

const (
	jobName  = jobs.BuiltIn + "archive"
	hookName = "archive"
)

// A shelf keeps files. Putting a name again returns the first copy's id, and makes no second.
type shelf interface {
	put(ctx context.Context, name string, file *io.SectionReader) (id string, err error)
	// place tells it from any other shelf.
	place() string
	// seemsToHave reports whether a file that was archived is on it, without a request.
	seemsToHave(file fileRow) bool
}

// An Archive is that of one feed.
type Archive struct {
	config *config.Archive
	fields map[string]mapping.Field
	files  *httpx.Client
	shelf  shelf
	table  filesTable
	queue  *jobs.Queue
	served servedCopies
}

// New takes the credentials with which the feed's files are fetched. Its error is the config's.
func New(c *config.Archive, fields []mapping.Field, session *httpx.Session, credentials []httpx.Credential) (*Archive, error) {
	a := &Archive{config: c, fields: map[string]mapping.Field{}, shelf: folder(c.Dir)}
	for _, field := range fields {
		if field.Type.IsFile() {
			a.fields[field.Name] = field
		}
	}
	if len(a.fields) == 0 {
		return nil, errors.New("archive: the mapping has no field of type file or image")
	}
	if c.Dir == "" {
		a.shelf = newAlfresco(c, session)
	}
	a.files = session.Client(credentials...)
	return a, nil
}

// Attach gives the queue its handler, and returns the hook that queues a job for each new file.
func (a *Archive) Attach(s *store.Store, queue *jobs.Queue) store.Hook {
	a.table = filesTable{s}
	a.queue = queue
	queue.Handle(jobName, jobs.Handler{Attempts: a.config.Attempts, Delay: a.config.RetryDelay, Work: a.work})
	return store.Hook{Name: hookName, During: a.enqueue}
}
