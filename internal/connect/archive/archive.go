// Package archive keeps a copy of each file that a feed's rows point to.
package archive

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

const (
	jobName     = "flyo:archive"
	maxFileSize = 1 << 30
)

// A shelf keeps files. Putting a name again returns the first copy's id, and makes no second.
type shelf interface {
	put(ctx context.Context, name string, file *io.SectionReader) (id string, err error)
}

// An Archive is that of one feed.
type Archive struct {
	config *config.Archive
	fields map[string]mapping.Field
	files  *httpx.Client
	shelf  shelf
	store  *store.Store
	queue  *jobs.Queue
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
	a.store, a.queue = s, queue
	queue.Handle(jobName, jobs.Handler{Attempts: a.config.Attempts, Delay: a.config.RetryDelay, Work: a.work})
	return store.Hook{During: a.enqueue}
}

func (a *Archive) enqueue(ctx context.Context, tx *sql.Tx, c *store.Commit) error {
	var urls spool.Spool // by hash, which drops the repeats
	defer urls.Close()
	note := func(id, data []byte) error {
		for name, stored := range jsonx.Members(data) {
			field, isFile := a.fields[name]
			if !isFile {
				continue
			}
			for value := range field.Type.Values(stored) {
				url := jsonx.String(value)
				sum := sha256.Sum256([]byte(url))
				// Only the value, which is last, can hold a NUL.
				entry := url + "\x00" + name + "\x00" + field.Sent(string(id), url)
				if err := urls.Add(fmt.Appendf(nil, "%x", sum[:16]), []byte(entry)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	// An archive that is new to the feed also takes the files of the rows that are already there.
	var begun bool
	err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM flyo_files WHERE feed_id = $1)`, c.Feed.ID).Scan(&begun)
	if err == nil && !begun {
		err = c.Feed.Each(ctx, note)
	}
	if err == nil {
		err = c.Each(func(w importer.Write) error { return note(w.ID, w.Data) })
	}
	if err != nil {
		return err
	}

	var values []any
	flush := func() error {
		var specs []jobs.Spec
		err := a.store.Many(ctx, tx, `INSERT INTO flyo_files (feed_id, url_hash, url, field, value) VALUES {list} ON CONFLICT DO NOTHING RETURNING id`, 5, values,
			func(rows *sql.Rows) error {
				specs = append(specs, jobs.Spec{Name: jobName})
				return rows.Scan(&specs[len(specs)-1].Ref)
			})
		if values = values[:0]; err != nil {
			return err
		}
		return a.queue.Add(ctx, tx, specs...)
	}
	if err := urls.Each(func(e spool.Entry) error {
		parts := strings.SplitN(string(e.Value), "\x00", 3)
		if values = append(values, c.Feed.ID, string(e.Key), parts[0], parts[1], store.Storable(parts[2])); len(values) < 5000 {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}

func (a *Archive) work(ctx context.Context, attempt *jobs.Attempt) (string, error) {
	var hash, url, field, value, id string
	if err := a.store.DB().QueryRowContext(ctx, `SELECT url_hash, url, field, value, coalesce(archive_id, '') FROM flyo_files WHERE id = $1`,
		attempt.Ref).Scan(&hash, &url, &field, &value, &id); err != nil || id != "" {
		return value + " is " + id, err
	}
	temporary, err := spool.NewFile()
	if err != nil {
		return "", err
	}
	defer temporary.Close()
	file, extension, err := a.download(ctx, url, field, temporary.File)
	if err != nil {
		return "", fmt.Errorf("cannot download %s: %w", value, err)
	}
	// The first attempt fixes the name, even if the file is of another kind by the next.
	var name string
	if err := a.store.DB().QueryRowContext(ctx, `UPDATE flyo_files SET name = coalesce(name, $1) WHERE id = $2 RETURNING name`, hash+extension, attempt.Ref).Scan(&name); err != nil {
		return "", err
	}
	if id, err = a.shelf.put(ctx, name, file); err != nil {
		return "", fmt.Errorf("cannot archive %s: %w", value, err)
	}
	_, err = a.store.DB().ExecContext(ctx, `UPDATE flyo_files SET archive_id = $1 WHERE id = $2`, store.Storable(id), attempt.Ref)
	return value + " is " + id, err
}

// download checks the file again: a login page may stand where the import saw an image.
func (a *Archive) download(ctx context.Context, url, field string, into *os.File) (file *io.SectionReader, extension string, err error) {
	target, err := httpx.Parse(url)
	if err != nil {
		return nil, "", err
	}
	if _, err := a.files.Do(ctx, httpx.Request{URL: target, Scope: field, Queued: true, Streamed: true}, func(r *http.Response) error {
		size, err := io.Copy(io.NewOffsetWriter(into, 0), httpx.Limit(r.Body, maxFileSize))
		file = io.NewSectionReader(into, 0, size)
		return err
	}); err != nil {
		return nil, "", err
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, 16<<10))
	content := normalize.Sniff(head)
	if p, wrong := content.Check(a.fields[field].Type); wrong && err == nil {
		err = errors.New(p.Detail.In(validate.English))
	}
	if kind := mimetype.Lookup(string(content)); kind != nil {
		extension = kind.Extension()
	}
	return file, extension, err
}

// List returns a feed's archived files: the value that the source sent, and the id in the archive.
func List(ctx context.Context, feed *store.Feed) (files [][2]string, err error) {
	err = feed.Query(ctx, `SELECT value, archive_id FROM flyo_files WHERE feed_id = $1 AND archive_id IS NOT NULL ORDER BY id`, func(rows *sql.Rows) error {
		var value, id string
		err := rows.Scan(&value, &id)
		files = append(files, [2]string{value, id})
		return err
	})
	slices.SortStableFunc(files, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return files, err
}
