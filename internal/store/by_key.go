package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// This file finds and deletes the rows that have some keys. The keys of one call are all strings or all bytes.
//
// Given a list of keys, PostgreSQL reads the whole feed for each statement until it has statistics about that feed.
// So it gets a query for one key at a time, which leaves it only the index.

// Find runs a query for each key. Its only parameter is {keys}, which stands behind the column that has them.
func (s *Store) Find(ctx context.Context, q Querier, query string, keys []any, visit func(*sql.Rows) error) error {
	if !s.IsPostgres() || len(keys) == 0 {
		return s.Many(ctx, q, forKeyList(query), 1, keys, visit)
	}
	return s.failed(Each(q.QueryContext(ctx, forEachKey(query, arrayType(keys)), keys))(visit))
}

// Delete removes the rows of a table that meet a condition. Its only parameter is {keys}, as in [Store.Find].
func (s *Store) Delete(ctx context.Context, q Querier, table, condition string, keys []any) error {
	if !s.IsPostgres() || len(keys) == 0 {
		return s.Many(ctx, q, forKeyList("DELETE FROM "+table+" WHERE "+condition), 1, keys, nil)
	}
	_, err := q.ExecContext(ctx, deleteEachKey(table, condition, arrayType(keys)), keys)
	return s.failed(err)
}

// insertFound adds what [Store.Find] would return to a table. into is the table with its columns.
func (s *Store) insertFound(ctx context.Context, q Querier, into, query string, keys []any) error {
	insert := "INSERT INTO " + into + " "
	if !s.IsPostgres() || len(keys) == 0 {
		return s.Many(ctx, q, insert+forKeyList(query), 1, keys, nil)
	}
	_, err := q.ExecContext(ctx, insert+forEachKey(query, arrayType(keys)), keys)
	return s.failed(err)
}

// forKeyList is the form for SQLite.
func forKeyList(statement string) string {
	return strings.Replace(statement, "{keys}", "IN ({list})", 1)
}

// forEachKey is the form for PostgreSQL, with the keys in $1. OFFSET keeps the planner from merging the two queries.
func forEachKey(query, arrayType string) string {
	forOneKey := strings.Replace(query, "{keys}", "= keys.one", 1)
	return fmt.Sprintf("SELECT found.* FROM unnest($1::%s) AS keys(one), LATERAL (%s OFFSET 0) AS found", arrayType, forOneKey)
}

// deleteEachKey names the rows by ctid, which is their place in PostgreSQL's files.
func deleteEachKey(table, condition, arrayType string) string {
	places := forEachKey("SELECT ctid FROM "+table+" WHERE "+condition, arrayType)
	return fmt.Sprintf("DELETE FROM %s WHERE ctid = ANY(ARRAY(%s))", table, places)
}

func arrayType(keys []any) string {
	if _, isBytes := keys[0].([]byte); isBytes {
		return "bytea[]"
	}
	return "text[]"
}
