package archive

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"strings"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/internal/store"
)

const filesPerBatch = 1000

// enqueue adds a job for each file of an import that the feed has not had before.
func (a *Archive) enqueue(ctx context.Context, tx *sql.Tx, c *store.Commit) error {
	var found spool.Spool // by the URL's hash, which drops the repeats
	defer found.Close()
	collect := func(id, data []byte) error { return a.collectFiles(&found, id, data) }

	begun, err := a.table.hasAny(ctx, tx, c.Feed.ID)
	if err != nil {
		return err
	}
	// An archive that is new to the feed also takes the files of the rows that are already there.
	if !begun {
		if err := c.Feed.Each(ctx, collect); err != nil {
			return err
		}
	}
	err = c.Each(func(w importer.Write) error { return collect(w.ID, w.Data) })
	if err != nil {
		return err
	}

	var batch []fileRow
	err = found.Each(func(e spool.Entry) error {
		batch = append(batch, spooledFile(e))
		if len(batch) < filesPerBatch {
			return nil
		}
		err := a.addJobs(ctx, tx, c.Feed.ID, batch)
		batch = batch[:0]
		return err
	})
	if err != nil {
		return err
	}
	return a.addJobs(ctx, tx, c.Feed.ID, batch)
}

// collectFiles adds the files of one row, in the form that spooledFile reads.
func (a *Archive) collectFiles(found *spool.Spool, id, data []byte) error {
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
			if err := found.Add(fmt.Appendf(nil, "%x", sum[:16]), []byte(entry)); err != nil {
				return err
			}
		}
	}
	return nil
}

func spooledFile(e spool.Entry) fileRow {
	parts := strings.SplitN(string(e.Value), "\x00", 3)
	return fileRow{urlHash: string(e.Key), url: parts[0], field: parts[1], value: parts[2]}
}

func (a *Archive) addJobs(ctx context.Context, tx *sql.Tx, feed int64, files []fileRow) error {
	ids, err := a.table.addNew(ctx, tx, feed, files)
	if err != nil {
		return err
	}
	specs := make([]jobs.Spec, len(ids))
	for i, id := range ids {
		specs[i] = jobs.Spec{Name: jobName, Ref: id}
	}
	return a.queue.Add(ctx, tx, specs...)
}
