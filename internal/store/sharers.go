package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// In format 1, the stores of one PostgreSQL database could share a table for jobs without
// knowing it. This file tells whose a job in such a table is, from what each store holds.

// HasOldJobs reports whether jobs may still be where format 1 has left them.
func (s *Store) HasOldJobs(ctx context.Context) (bool, error) {
	if isNotMigrated := s.format < 2; isNotMigrated {
		return true, nil
	}
	schema, err := s.OldJobsIn(ctx)
	return schema != "", err
}

// OldJobsIn returns the schema of the table in which format 1 has left jobs. It is empty once they are taken over.
// The store must be migrated.
func (s *Store) OldJobsIn(ctx context.Context) (schema string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(old_jobs_in), '') FROM flyo_feeds`).Scan(&schema)
	return schema, s.failed(err)
}

// HasUnsortedJobs reports whether jobs of format 1 that may be this store's are in a table that is not its alone.
func (s *Store) HasUnsortedJobs(ctx context.Context, tx *sql.Tx, table string) (bool, error) {
	if !s.IsPostgres() {
		return false, nil
	}
	var own, holder string
	err := tx.QueryRowContext(ctx, `SELECT current_schema()`).Scan(&own)
	if err == nil && s.format >= 2 {
		err = tx.QueryRowContext(ctx, `SELECT coalesce(max(old_jobs_in), '') FROM flyo_feeds`).Scan(&holder)
	} else if err == nil {
		holder, err = findOnWholePath(ctx, tx, own, table)
	}
	if err != nil || holder == "" {
		return false, err
	}
	sharers, err := s.FindSharers(ctx, tx, holder, table)
	return holder != own || len(sharers) > 1, err
}

// findOnWholePath returns the schema in which format 1 finds a table, or nothing.
func findOnWholePath(ctx context.Context, tx *sql.Tx, own, table string) (schema string, err error) {
	if _, err := tx.ExecContext(ctx, `SET LOCAL search_path TO DEFAULT`); err != nil {
		return "", err
	}
	const query = `SELECT coalesce(max(nspname), '') FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
		WHERE pg_class.oid = to_regclass($1)`
	if err := tx.QueryRowContext(ctx, query, table).Scan(&schema); err != nil {
		return "", err
	}
	_, err = tx.ExecContext(ctx, `SELECT set_config('search_path', quote_ident($1), true)`, own)
	return schema, err
}

// ForgetOldJobs belongs in the transaction that takes them over.
func (*Store) ForgetOldJobs(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `UPDATE flyo_feeds SET old_jobs_in = NULL`)
	return err
}

// Sharers are the stores that may still have jobs in one table, this one among them.
type Sharers []sharer

type sharer struct {
	schema             string
	isThis, isReadable bool
}

// IsOnlyThisIn reports whether this store is the only one, and is in that schema.
func (all Sharers) IsOnlyThisIn(schema string) bool {
	return len(all) == 1 && all[0].isThis && all[0].schema == schema
}

// FindSharers takes the name of a table in PostgreSQL.
func (s *Store) FindSharers(ctx context.Context, tx *sql.Tx, schema, table string) (Sharers, error) {
	const query = `SELECT nspname, nspname = current_schema(),
			has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
			EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attname = 'old_jobs_in'),
			nspname = $1 OR NOT EXISTS (SELECT 1 FROM pg_class WHERE relnamespace = n.oid AND relname = $2)
		FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
		WHERE relname = 'flyo_feeds' AND has_table_privilege(relowner, to_regclass($3), 'INSERT')`
	var all Sharers
	var migrated []sharer
	err := Each(tx.QueryContext(ctx, query, schema, table, pgx.Identifier{schema, table}.Sanitize()))(func(rows *sql.Rows) error {
		var other sharer
		var isMigrated, hasNoOtherTable bool
		err := rows.Scan(&other.schema, &other.isThis, &other.isReadable, &isMigrated, &hasNoOtherTable)
		if isMigrated && other.isReadable {
			migrated = append(migrated, other)
		} else if hasNoOtherTable {
			all = append(all, other)
		}
		return err
	})
	for _, other := range migrated {
		var stillShares bool
		if err == nil {
			stillShares, err = other.has(ctx, tx, `flyo_feeds WHERE old_jobs_in = $1`, schema)
		}
		if stillShares {
			all = append(all, other)
		}
	}
	return all, err
}

// A Trace is what a job says of the store that it was made in.
type Trace struct {
	Feed     string
	Run, Ref int64     // the run whose changes it needs, or else the file or the message; 0 for neither
	QueuedAt time.Time // only if an import has queued it
}

// Owners reports whether this store may have made the job, and whether another one may have.
func (all Sharers) Owners(ctx context.Context, tx *sql.Tx, job Trace) (this, other bool, err error) {
	var possible, importing Sharers
	for _, s := range all {
		holdsItsWork, wasImporting, err := s.examine(ctx, tx, job)
		if err != nil {
			return false, false, err
		}
		if holdsItsWork {
			possible = append(possible, s)
		}
		if holdsItsWork && wasImporting {
			importing = append(importing, s)
		}
	}
	if slices.ContainsFunc(importing, func(s sharer) bool { return s.isReadable }) {
		possible = importing
	}
	this = slices.ContainsFunc(possible, func(s sharer) bool { return s.isThis })
	other = slices.ContainsFunc(possible, func(s sharer) bool { return !s.isThis })
	return this, other, nil
}

func (s sharer) examine(ctx context.Context, tx *sql.Tx, job Trace) (holdsItsWork, wasImporting bool, err error) {
	if !s.isReadable {
		return true, true, nil
	}
	ofFeed := fmt.Sprintf(` WHERE feed_id = (SELECT id FROM %s WHERE name = $1)`, pgx.Identifier{s.schema, "flyo_feeds"}.Sanitize())
	switch {
	case job.Run != 0:
		holdsItsWork, err = s.has(ctx, tx, `flyo_changes`+ofFeed+` AND run_id = $2`, job.Feed, job.Run)
	case job.Ref != 0:
		holdsItsWork, err = s.has(ctx, tx, `flyo_files`+ofFeed+` AND id = $2`, job.Feed, job.Ref)
		if err == nil && !holdsItsWork {
			holdsItsWork, err = s.has(ctx, tx, `flyo_inbox`+ofFeed+` AND id = $2`, job.Feed, job.Ref)
		}
	default:
		holdsItsWork, err = s.has(ctx, tx, `flyo_feeds WHERE name = $1`, job.Feed)
	}
	if err != nil || job.QueuedAt.IsZero() {
		return holdsItsWork, false, err
	}
	const during = ` AND $2 BETWEEN started_at AND finished_at AND $3::bigint IN (0, id)`
	wasImporting, err = s.has(ctx, tx, `flyo_runs`+ofFeed+during, job.Feed, Stamp(job.QueuedAt), job.Run)
	return holdsItsWork, wasImporting, err
}

// has takes a table of the sharer, followed by a condition.
func (s sharer) has(ctx context.Context, tx *sql.Tx, rows string, args ...any) (found bool, err error) {
	query := `SELECT EXISTS (SELECT 1 FROM ` + pgx.Identifier{s.schema}.Sanitize() + `.` + rows + `)`
	err = tx.QueryRowContext(ctx, query, args...).Scan(&found)
	return found, err
}
