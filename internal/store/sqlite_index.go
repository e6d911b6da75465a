package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"

	"github.com/flyo-import/flyo-import/importer"
)

// A row costs more in the driver than in the database, so SQLite joins this many into one.
const joinedRows = 8192

// No UTF-8 text has this byte.
const idSeparator = 0xff

const selectJoined = `SELECT
	CAST(group_concat(source_id, x'ff') AS BLOB),
	CAST(group_concat(digest, '') AS BLOB),
	CAST(group_concat(source_id, x'ff') FILTER (WHERE delta_only) AS BLOB) `

type indexVisitor = func(id []byte, digest importer.Digest, deltaOnly bool)

// index reads the table from start to end if it has only this feed's rows. That takes about half the time of looking each up.
func (s *sqlite) index(ctx context.Context, q Querier, feed int64, visit indexVisitor) error {
	if db, isOutsideTransaction := q.(*sql.DB); isOutsideTransaction {
		// A VACUUM between two statements might renumber the rows.
		tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		return s.index(ctx, tx, feed, visit)
	}
	const query = `SELECT
		EXISTS (SELECT 1 FROM flyo_rows WHERE feed_id < $1) OR EXISTS (SELECT 1 FROM flyo_rows WHERE feed_id > $1),
		(SELECT wr FROM pragma_table_list('flyo_rows'))`
	var isShared, lacksRowID bool // the latter in format 1
	if err := q.QueryRowContext(ctx, query, feed).Scan(&isShared, &lacksRowID); err != nil {
		return err
	}
	if isShared || lacksRowID {
		return indexByID(ctx, q, feed, visit)
	}
	return indexWholeTable(ctx, q, visit)
}

func indexWholeTable(ctx context.Context, q Querier, visit indexVisitor) error {
	for from := int64(0); ; {
		var first sql.NullInt64
		err := q.QueryRowContext(ctx, `SELECT min(rowid) FROM flyo_rows WHERE rowid >= $1`, from).Scan(&first)
		if err != nil || !first.Valid {
			return err
		}
		from = first.Int64 + joinedRows
		row := q.QueryRowContext(ctx, selectJoined+`FROM flyo_rows WHERE rowid >= $1 AND rowid < $2`, first.Int64, from)
		if _, err := visitJoined(row, visit); err != nil {
			return err
		}
	}
}

func indexByID(ctx context.Context, q Querier, feed int64, visit indexVisitor) error {
	const query = selectJoined + `FROM (
		SELECT source_id, digest, delta_only FROM flyo_rows WHERE feed_id = $1 AND source_id > $2 ORDER BY source_id LIMIT $3)`
	for after := ""; ; {
		last, err := visitJoined(q.QueryRowContext(ctx, query, feed, after, joinedRows), visit)
		if err != nil || last == "" {
			return err
		}
		after = last
	}
}

// visitJoined takes a result of [selectJoined] apart, and returns its last id, if it has one.
func visitJoined(row *sql.Row, visit indexVisitor) (last string, err error) {
	var ids, digests, deltaOnlyIDs []byte
	if err := row.Scan(&ids, &digests, &deltaOnlyIDs); err != nil || len(ids) == 0 {
		return "", err
	}
	const size = len(importer.Digest{})
	separator := []byte{idSeparator}
	if len(digests) != size*(bytes.Count(ids, separator)+1) {
		return "", errors.New("flyo_rows is damaged: a digest does not have 16 bytes")
	}
	nextDeltaOnly, deltaOnlyIDs, _ := bytes.Cut(deltaOnlyIDs, separator)
	for id := range bytes.SplitSeq(ids, separator) {
		isDeltaOnly := bytes.Equal(id, nextDeltaOnly)
		if isDeltaOnly {
			nextDeltaOnly, deltaOnlyIDs, _ = bytes.Cut(deltaOnlyIDs, separator)
		}
		visit(id, importer.Digest(digests), isDeltaOnly)
		digests = digests[size:]
	}
	return string(ids[bytes.LastIndexByte(ids, idSeparator)+1:]), nil
}
