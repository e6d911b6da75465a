package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

type postgres struct {
	url   string
	locks lockSession
}

func (*postgres) dialect() (goose.Dialect, string) {
	return goose.DialectPostgres, "migrations/postgres"
}

func (p *postgres) connect(ctx context.Context, _ bool) (*sql.DB, error) {
	config, err := pgx.ParseConfig(p.url)
	if err != nil {
		// pgx quotes the URL, and cannot always tell the password in one that it failed to parse.
		return nil, errors.New("not a valid PostgreSQL URL; percent-encode any @ : / ? # % in the password, and check the parameters")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "flyo-import"
	}
	p.locks.config = config
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(setUpSession))
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

func setUpSession(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
		-- The locks of a machine that has vanished end within a minute, and not after two hours.
		('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3'),
		-- The session with the locks is idle for as long as a provider takes.
		('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
		-- Tables further down the search path are those of another store or application.
		('search_path', quote_ident(current_schema()))
	) AS ours (name, value) USING (name) WHERE value IS NOT NULL`)
	return err
}

// One connection is for the locks. Writers leave some of the others to readers.
func (*postgres) poolSize(limit int) (size, writers int) {
	size = limit - 1
	return size, max(1, size*2/3)
}

func (p *postgres) disconnect()                    { p.locks.close() }
func (*postgres) checkReads() error                { return nil }
func (*postgres) compact(context.Context, *sql.DB) {}

// hasTables looks in one schema only: a store further down the search path is another store.
func (*postgres) hasTables(ctx context.Context, db *sql.DB) (bool, error) {
	var versioned, some bool
	err := db.QueryRowContext(ctx, `SELECT coalesce(bool_or(tablename = 'flyo_migrations'), false), count(*) > 0 FROM pg_tables
		WHERE schemaname = current_schema() AND tablename IN ('flyo_migrations', 'flyo_feeds', 'flyo_rows', 'flyo_runs')`).Scan(&versioned, &some)
	if some && !versioned {
		err = errors.New("it has flyo_ tables that are not ours, so it was left alone")
	}
	return versioned, err
}

func (*postgres) tableQuery() string {
	return `SELECT count(*) > 0 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1`
}

func (*postgres) claim(ctx context.Context, db *sql.DB) error {
	var encoding string
	err := db.QueryRowContext(ctx, `SHOW server_encoding`).Scan(&encoding)
	if err == nil && encoding != "UTF8" && encoding != "SQL_ASCII" {
		err = fmt.Errorf("the database is in %s, which cannot hold all text; create it with ENCODING 'UTF8'", encoding)
	}
	return err
}

func (p *postgres) checkWritable(ctx context.Context, db *sql.DB) error {
	query := `SELECT has_table_privilege('flyo_rows', 'INSERT')`
	if db == nil {
		var err error
		if db, err = p.connect(ctx, false); err != nil {
			return err
		}
		defer func() { _ = db.Close() }()
		query = `SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`
	}
	var mayWrite bool
	if err := db.QueryRowContext(ctx, query+` AND current_setting('transaction_read_only') = 'off'`).Scan(&mayWrite); err != nil || mayWrite {
		return cmp.Or(err, p.claim(ctx, db))
	}
	return errors.New("this role may not write there, or the schema does not exist")
}

func (*postgres) resume(context.Context, *sql.DB) {}

// PostgreSQL's text cannot hold NUL, and its indexes take no long values. An id
// may have both, so rows are keyed by bytes: the id, or its start and its hash.
const maxKey = 1024

func (*postgres) keyColumn() string          { return "key" }
func (*postgres) key(id string) driver.Value { return rowKey([]byte(id)) }

func (*postgres) idColumns() string { return "key, source_id" }

func (*postgres) appendID(values []any, id string) []any {
	return append(values, rowKey([]byte(id)), writeID([]byte(id)))
}

func rowKey(id []byte) []byte {
	if len(id) <= maxKey {
		return id
	}
	sum := sha256.Sum256(id)
	return append(id[:maxKey:maxKey], sum[:]...)
}

// writeID spells NUL as U+0001 0, and U+0001 as U+0001 1.
func writeID(id []byte) string {
	if bytes.IndexByte(id, 0) >= 0 || bytes.IndexByte(id, 1) >= 0 {
		id = bytes.ReplaceAll(bytes.ReplaceAll(id, []byte("\x01"), []byte("\x011")), []byte("\x00"), []byte("\x010"))
	}
	return string(id)
}

func (*postgres) readID(stored []byte) []byte {
	if bytes.IndexByte(stored, 1) < 0 {
		return stored
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(stored, []byte("\x010"), []byte("\x00")), []byte("\x011"), []byte("\x01"))
}
