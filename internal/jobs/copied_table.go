package jobs

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

// flyo_copied_jobs holds the jobs of a copied store until River's tables are there, which cannot be made in the copy's one transaction.

func addCopied(ctx context.Context, tx *sql.Tx, job *rivertype.JobRow) error {
	encoded, err := json.Marshal(job)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO flyo_copied_jobs (id, job) VALUES ($1, $2)`, job.ID, string(encoded))
	}
	return err
}

// someCopied returns the first of them, and none only if there are none.
func someCopied(ctx context.Context, q store.Querier) (jobs []*rivertype.JobRow, err error) {
	err = store.Each(q.QueryContext(ctx, `SELECT job FROM flyo_copied_jobs ORDER BY id LIMIT 1000`))(func(rows *sql.Rows) error {
		var encoded []byte
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		jobs = append(jobs, &rivertype.JobRow{})
		return json.Unmarshal(encoded, jobs[len(jobs)-1])
	})
	return jobs, err
}

func deleteCopied(ctx context.Context, tx *sql.Tx, upTo int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM flyo_copied_jobs WHERE id <= $1`, upTo)
	return err
}

func hasCopied(ctx context.Context, s *store.Store) (bool, error) {
	if hasTable, err := s.HasTable(ctx, "flyo_copied_jobs"); err != nil || !hasTable {
		return false, err
	}
	jobs, err := someCopied(ctx, s.DB())
	return len(jobs) > 0, err
}
