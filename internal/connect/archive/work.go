package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/gabriel-vasile/mimetype"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jobs"
	"github.com/flyo-import/flyo-import/internal/spool"
	"github.com/flyo-import/flyo-import/normalize"
	"github.com/flyo-import/flyo-import/validate"
)

const maxFileSize = 1 << 30

// work is the job of one file: it copies it to the shelf.
func (a *Archive) work(ctx context.Context, attempt *jobs.Attempt) (string, error) {
	row, err := a.table.get(ctx, attempt.Ref)
	if err != nil {
		return "", err
	}
	if row.archiveID != "" {
		return row.value + " is " + row.archiveID, nil
	}
	temporary, err := spool.NewFile()
	if err != nil {
		return "", err
	}
	defer temporary.Close()
	file, extension, err := a.download(ctx, row, temporary.File)
	if err != nil {
		return "", fmt.Errorf("cannot download %s: %w", row.value, err)
	}
	// The first attempt fixes the name, even if the file is of another kind by the next.
	name, err := a.table.setNameOnce(ctx, attempt.Ref, row.urlHash+extension)
	if err != nil {
		return "", err
	}
	archiveID, err := a.shelf.put(ctx, name, file)
	if err != nil {
		return "", fmt.Errorf("cannot archive %s: %w", row.value, err)
	}
	row.archiveID, row.target = archiveID, a.shelf.place()
	if err := a.table.setArchived(ctx, row); err != nil {
		return "", err
	}
	return row.value + " is " + archiveID, nil
}

// download checks the file again: a login page may stand where the import saw an image.
// It also returns the extension that fits the content, or nothing.
func (a *Archive) download(ctx context.Context, row fileRow, into *os.File) (*io.SectionReader, string, error) {
	target, err := httpx.Parse(row.url)
	if err != nil {
		return nil, "", err
	}
	request := httpx.Request{URL: target, Scope: row.field, IsFile: true, Queued: true, Streamed: true}
	var file *io.SectionReader
	_, err = a.files.Do(ctx, request, func(r *http.Response) error {
		size, err := io.Copy(io.NewOffsetWriter(into, 0), httpx.Limit(r.Body, maxFileSize))
		file = io.NewSectionReader(into, 0, size)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, 16<<10))
	if err != nil {
		return nil, "", err
	}
	content := normalize.Sniff(head)
	if problem, wrong := content.Check(a.fields[row.field].Type); wrong {
		return nil, "", errors.New(problem.Detail.In(validate.English))
	}
	extension := ""
	if kind := mimetype.Lookup(string(content)); kind != nil {
		extension = kind.Extension()
	}
	return file, extension, nil
}
