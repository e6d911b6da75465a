package importer

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

// How far the read may run ahead of the file checks. It spans pages, so that
// the requests never pause at the end of one.
const (
	maxWaitingRows  = 1024
	maxWaitingBytes = 8 << 20
)

// fileChecks requests each distinct URL once, beside the pipeline. The rows
// wait in the feed's order, whichever answer comes first.
type fileChecks struct {
	columns []int
	probes  map[Digest]*probe // by URL
	passed  map[normalize.Content]*probe
	waiting []*waitingRow
	bytes   int
	done    atomic.Int64
	running sync.WaitGroup
}

// A probe's result may be read once done is closed.
type probe struct {
	done    chan struct{}
	content normalize.Content
	err     error
}

type waitingRow struct {
	row
	files []awaitedFile
}

type awaitedFile struct {
	*probe
	key    Digest
	column int
	value  []byte
}

func (r *run) probeFiles(record *mapping.Record) (files []awaitedFile) {
	for _, column := range r.files.columns {
		if value := record.Stored(column); value[0] == '"' {
			key := digestOf(value)
			files = append(files, awaitedFile{r.probeOnce(key, value, r.rows.Columns[column].Name), key, column, bytes.Clone(value)})
		}
	}
	return files
}

// settleInTurn settles a row once its files are known, and the rows before it are settled.
func (r *run) settleInTurn(row *row, files []awaitedFile) error {
	f := &r.files
	if files == nil && len(f.waiting) == 0 {
		return r.settle(row)
	}
	waiting := &waitingRow{*row, files}
	waiting.at.ID, waiting.data = bytes.Clone(row.at.ID), bytes.Clone(row.data)
	f.waiting, f.bytes = append(f.waiting, waiting), f.bytes+len(row.data)
	return r.settleWaiting(false)
}

func (r *run) probeOnce(key Digest, value []byte, field string) *probe {
	f := &r.files
	if known := f.probes[key]; known != nil {
		return known
	}
	if f.probes == nil {
		f.probes, f.passed = map[Digest]*probe{}, map[normalize.Content]*probe{}
		r.findings.Checked(validate.ClauseFiles)
	}
	p, url := &probe{done: make(chan struct{})}, jsonx.String(value)
	f.probes[key] = p
	f.running.Go(func() {
		p.content, p.err = inspect(r.ctx, r.client, url, field, r.options.Files)
		f.done.Add(1)
		close(p.done)
	})
	return p
}

// settleWaiting settles the rows at the head of the line whose files are known.
// It waits for them when the line is full, or if all is set.
func (r *run) settleWaiting(all bool) error {
	f := &r.files
	for len(f.waiting) > 0 {
		head := f.waiting[0]
		for _, file := range head.files {
			select {
			case <-file.done:
			default:
				if !all && len(f.waiting) < maxWaitingRows && f.bytes < maxWaitingBytes {
					return nil
				}
				r.progress(nil)
				<-file.done
			}
		}
		for _, file := range head.files {
			if err := r.judge(&head.row, file); err != nil {
				return err
			}
		}
		f.waiting[0] = nil
		f.waiting, f.bytes = f.waiting[1:], f.bytes-len(head.data)
		if err := r.settle(&head.row); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) judge(row *row, file awaitedFile) error {
	if file.err != nil {
		p, ok := check.Request(fileUnreachable, file.err)
		if !ok {
			return file.err
		}
		r.flag(row, &p, file.column, file.value)
		return nil
	}
	if p, wrong := file.content.Check(r.rows.Columns[file.column].Type); wrong {
		r.flag(row, &p, file.column, file.value)
	}
	// Files of one kind share one result, so a URL costs no more than its map entry.
	f := &r.files
	if f.passed[file.content] == nil {
		f.passed[file.content] = file.probe
	}
	f.probes[file.key] = f.passed[file.content]
	return nil
}
