package archive

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/store"
)

// filesTable owns flyo_files: one row for each URL that a feed's rows have pointed to.
type filesTable struct{ store *store.Store }

// A fileRow is one file of a feed.
type fileRow struct {
	urlHash   string
	url       string
	field     string // the field of the mapping that it was found in
	value     string // as the source sent it
	archiveID string // empty until it is archived
}

func (filesTable) hasAny(ctx context.Context, tx *sql.Tx, feed int64) (bool, error) {
	var found bool
	err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM flyo_files WHERE feed_id = $1)`, feed).Scan(&found)
	return found, err
}

// addNew leaves out the files that the feed has already, and returns the ids of the others.
func (t filesTable) addNew(ctx context.Context, tx *sql.Tx, feed int64, files []fileRow) ([]int64, error) {
	const statement = `INSERT INTO flyo_files (feed_id, url_hash, url, field, value) VALUES {list}
		ON CONFLICT DO NOTHING RETURNING id`
	var values []any
	for _, f := range files {
		values = append(values, feed, f.urlHash, f.url, f.field, store.Storable(f.value))
	}
	var ids []int64
	err := t.store.Many(ctx, tx, statement, 5, values, func(rows *sql.Rows) error {
		var id int64
		err := rows.Scan(&id)
		ids = append(ids, id)
		return err
	})
	return ids, err
}

func (t filesTable) get(ctx context.Context, id int64) (fileRow, error) {
	const query = `SELECT url_hash, url, field, value, coalesce(archive_id, '') FROM flyo_files WHERE id = $1`
	var f fileRow
	err := t.store.DB().QueryRowContext(ctx, query, id).Scan(&f.urlHash, &f.url, &f.field, &f.value, &f.archiveID)
	return f, err
}

// setNameOnce returns the name that the file has then: this one, or one that was set before.
func (t filesTable) setNameOnce(ctx context.Context, id int64, name string) (string, error) {
	const statement = `UPDATE flyo_files SET name = coalesce(name, $1) WHERE id = $2 RETURNING name`
	var kept string
	err := t.store.Transact(ctx, func(tx *sql.Tx) error { return tx.QueryRowContext(ctx, statement, name, id).Scan(&kept) })
	return kept, err
}

func (t filesTable) setArchiveID(ctx context.Context, id int64, archiveID string) error {
	const statement = `UPDATE flyo_files SET archive_id = $1 WHERE id = $2`
	return t.store.Exec(ctx, statement, store.Storable(archiveID), id)
}

// List returns a feed's archived files: the value that the source sent, and the id in the archive.
func List(ctx context.Context, feed *store.Feed) (files [][2]string, err error) {
	const query = `SELECT value, archive_id FROM flyo_files WHERE feed_id = $1 AND archive_id IS NOT NULL ORDER BY id`
	err = feed.Query(ctx, query, func(rows *sql.Rows) error {
		var value, id string
		err := rows.Scan(&value, &id)
		files = append(files, [2]string{value, id})
		return err
	})
	slices.SortStableFunc(files, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return files, err
}
