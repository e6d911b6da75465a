package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3/database"

	"github.com/flyo-import/flyo-import/internal/httpx"
)

// ErrNotEmpty means that a copy was refused, and has changed nothing.
var ErrNotEmpty = errors.New("it is not empty; a copy needs a new SQLite file or an empty PostgreSQL schema")

// A destination can be made into a copy.
type destination interface {
	backend
	// fill calls write in a transaction. Nothing passes for a store unless it commits.
	// A file gets the given permissions.
	fill(ctx context.Context, mode fs.FileMode, write func(*sql.Conn, *sql.Tx) error) error
	// insert adds the rows that next gives, until that gives nil.
	insert(ctx context.Context, conn *sql.Conn, tx *sql.Tx, t table, next func() ([]any, error)) error
	// setSerial makes the database go on after that number.
	setSerial(ctx context.Context, tx *sql.Tx, table string, last int64) error
}

// A Carrier copies what other packages keep outside the store's own tables, from one transaction to the other.
type Carrier func(ctx context.Context, from, to *sql.Tx) error

// Exists is false for a store that is not there and is only read.
func (s *Store) Exists() bool { return s.db != nil }

// CopyTo writes one state of the store to a new one, in today's format. It changes nothing here.
func (s *Store) CopyTo(ctx context.Context, location string, carry Carrier) error {
	to, _ := choose(location).(destination) // both are
	return s.copyTo(ctx, to, location, carry)
}

func (s *Store) copyTo(ctx context.Context, to destination, location string, carry Carrier) error {
	from, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return s.failed(err)
	}
	defer func() { _ = from.Rollback() }()
	err = to.fill(ctx, s.fileMode(), func(conn *sql.Conn, tx *sql.Tx) error {
		if err := migrateIn(ctx, to, tx, 0, s.format); err != nil {
			return err
		}
		for _, t := range tables {
			if t.format > s.format {
				continue
			}
			if err := s.copyTable(ctx, from, t.asOf(s.format), to, conn, tx); err != nil {
				return err
			}
		}
		if err := migrateIn(ctx, to, tx, s.format, Format); err != nil {
			return err
		}
		// The migration may have found the table for jobs of another store.
		if err := s.ForgetOldJobs(ctx, tx); err != nil {
			return err
		}
		if err := endCopiedRuns(ctx, tx); err != nil {
			return err
		}
		return errors.Join(carry(ctx, from, tx), s.failed(s.checkReads()))
	})
	return inStore(httpx.MaskURL(location), err)
}

// migrateIn does in the caller's transaction what goose would do in its own.
func migrateIn(ctx context.Context, b backend, tx *sql.Tx, from, to int) error {
	dialect, folder := b.dialect()
	versions, err := database.NewStore(dialect, "flyo_migrations")
	files, globErr := fs.Glob(migrations, folder+"/*.sql")
	if err := errors.Join(err, globErr); err != nil {
		return err
	}
	if from == 0 {
		err = errors.Join(versions.CreateVersionTable(ctx, tx), versions.Insert(ctx, tx, database.InsertRequest{Version: 0}))
	}
	for format := from + 1; format <= to && err == nil; format++ {
		statements, _ := migrations.ReadFile(files[format-1]) // it is embedded
		if _, err = tx.ExecContext(ctx, string(statements)); err == nil {
			err = versions.Insert(ctx, tx, database.InsertRequest{Version: int64(format)})
		}
	}
	return err
}

func (s *Store) copyTable(ctx context.Context, from *sql.Tx, t table, to destination, conn *sql.Conn, tx *sql.Tx) error {
	query := fmt.Sprintf(`SELECT %s FROM %s`, strings.Join(t.columnNames(), ", "), t.name)
	if t.name == "flyo_rows" {
		query += ` ORDER BY feed_id, ` + s.keyColumn() // so that the copy's index is written once
	}
	rows, err := from.QueryContext(ctx, query)
	if err != nil {
		return s.failed(err)
	}
	defer func() { _ = rows.Close() }()
	reader := newRowReader(t)
	err = to.insert(ctx, conn, tx, t, func() ([]any, error) {
		if !rows.Next() {
			return nil, s.failed(rows.Err())
		}
		values, err := reader.read(rows)
		if t.byRow && err == nil {
			id, _ := values[0].([]byte)
			values = append(to.appendID(nil, string(s.readID(id))), values[1:]...)
		}
		return values, s.failed(err)
	})
	if err != nil || t.columns[0].kind != serial {
		return err
	}
	// The numbers of what was deleted are not given again either.
	var last int64
	if err := from.QueryRowContext(ctx, s.lastSerialQuery(t.name)).Scan(&last); err != nil || last == 0 {
		return s.failed(err)
	}
	return to.setSerial(ctx, tx, t.name, last)
}

// A rowReader gives the values of a table as either database takes them.
type rowReader struct {
	table   table
	scanned []any
	targets []any
}

func newRowReader(t table) *rowReader {
	r := &rowReader{table: t, scanned: make([]any, len(t.columns))}
	for i := range r.scanned {
		r.targets = append(r.targets, &r.scanned[i])
	}
	return r
}

func (r *rowReader) read(rows *sql.Rows) ([]any, error) {
	if err := rows.Scan(r.targets...); err != nil {
		return nil, err
	}
	values := make([]any, len(r.scanned))
	for i, scanned := range r.scanned {
		values[i] = scanned
		switch value := scanned.(type) {
		case int64:
			if r.table.columns[i].kind == flag {
				values[i] = value != 0
			}
		case []byte:
			if r.table.columns[i].kind == text {
				values[i] = string(value)
			}
		case string:
			if r.table.columns[i].kind == blob {
				values[i] = []byte(value)
			}
		}
	}
	return values, nil
}
