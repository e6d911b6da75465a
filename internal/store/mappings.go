package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// This file keeps which mapping has written each row.

// mappings returns, by their numbers, those that may still have rows.
func (f *Feed) mappings(ctx context.Context) (map[int64]*importer.MappingSummary, error) {
	found := map[int64]*importer.MappingSummary{}
	err := Each(f.q.QueryContext(ctx, `SELECT number, mapping FROM flyo_mappings WHERE feed_id = $1`, f.ID))(func(rows *sql.Rows) error {
		var number int64
		var data []byte
		if err := rows.Scan(&number, &data); err != nil {
			return err
		}
		found[number] = &importer.MappingSummary{}
		return json.Unmarshal(data, found[number])
	})
	return found, f.store.failed(err)
}

// OtherMappings implements [importer.Tracker].
func (f *Feed) OtherMappings(
	ctx context.Context, current importer.MappingSummary, ids []string, visit func([]byte, *importer.MappingSummary),
) error {
	if f.q == nil {
		return nil
	}
	all, number, err := f.mappingsInAnyFormat(ctx)
	maps.DeleteFunc(all, func(_ int64, m *importer.MappingSummary) bool { return m == nil || m.Equal(current) })
	if err != nil || len(all) == 0 {
		return err // the usual import reads no row for this
	}
	var id sql.RawBytes
	read := func(rows *sql.Rows) error {
		var n int64
		err := rows.Scan(&id, &n)
		if err == nil && all[n] != nil {
			visit(f.store.readID(id), all[n])
		}
		return err
	}
	query := fmt.Sprintf(`SELECT source_id, %s FROM flyo_rows WHERE feed_id = `, number)
	if ids == nil {
		return f.Query(ctx, query+"$1", read)
	}
	return f.store.Find(ctx, f.q, fmt.Sprintf("%s%d AND %s {keys}", query, f.ID, f.store.keyColumn()), f.keys(ids), read)
}

// EachCurrent visits the rows behind an id in order, but not those that the feed's last mapping outdates.
// It reads so many at a time, and goes on until visit fails. The slices are reused.
func (f *Feed) EachCurrent(ctx context.Context, after string, atOnce int, visit func(id, data []byte) error) error {
	isOutdated, err := f.outdatedTest(ctx)
	for read := atOnce; read == atOnce && err == nil; {
		read = 0
		err = f.scan(ctx, "data", after, atOnce, func(id, data []byte, mapping int64) error {
			read++
			if read == atOnce {
				after = string(id)
			}
			if isOutdated(mapping, data) {
				return nil
			}
			return visit(id, data)
		})
	}
	return err
}

func (f *Feed) outdatedTest(ctx context.Context) (func(mapping int64, data []byte) bool, error) {
	last, err := f.Mapping(ctx)
	if last == nil {
		return func(int64, []byte) bool { return false }, err
	}
	all, _, err := f.mappingsInAnyFormat(ctx)
	outdated, isMapped := map[int64]bool{}, map[string]bool{}
	for number, m := range all {
		outdated[number] = last.Outdates(*m)
	}
	for _, field := range last.Fields {
		isMapped[field.Name] = true
	}
	return func(mapping int64, data []byte) bool {
		if isOfFormat1 := mapping == 0; isOfFormat1 { // which knew only the last mapping, so the row may be older
			for name := range jsonx.Members(data) {
				if !isMapped[name] {
					return true
				}
			}
		}
		return outdated[mapping]
	}, err
}

// mappingsInAnyFormat also returns the SQL for a row's number. Format 1 has one mapping for all rows.
func (f *Feed) mappingsInAnyFormat(ctx context.Context) (all map[int64]*importer.MappingSummary, number string, err error) {
	if f.hasHistory() {
		all, err = f.mappings(ctx)
		return all, "mapping_number", err
	}
	last, err := f.Mapping(ctx)
	return map[int64]*importer.MappingSummary{0: last}, "0", err
}

// enterMapping returns a mapping's number, and whether the feed has others.
func (w *Writer) enterMapping(ctx context.Context, tx *sql.Tx, mapping importer.MappingSummary) (number int64, hasOthers bool, err error) {
	known, err := w.mappings(ctx)
	if err != nil {
		return 0, false, err
	}
	for number, m := range known {
		if m.Equal(mapping) {
			return number, len(known) > 1, nil
		}
	}
	number = 1 + slices.Max(slices.AppendSeq([]int64{0}, maps.Keys(known)))
	data, err := jsonx.Marshal(mapping)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO flyo_mappings (feed_id, number, mapping) VALUES ($1, $2, $3)`, w.ID, number, string(data))
	}
	return number, len(known) > 0, err
}

// dropUnusedMappings reads all of the feed's rows.
func (w *Writer) dropUnusedMappings(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM flyo_mappings WHERE feed_id = $1
		AND number NOT IN (SELECT DISTINCT mapping_number FROM flyo_rows WHERE feed_id = $1)`, w.ID)
	return err
}
