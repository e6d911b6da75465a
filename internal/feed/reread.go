package feed

import (
	"bytes"
	"io"
	"io/fs"

	"github.com/flyo-import/flyo-import/importer"
)

// rereadable lets a sample that comes through a pipe be read again from its start.
func rereadable(source importer.Source) importer.Source {
	sample, isSample := source.(importer.Sample)
	if !isSample {
		return source
	}
	open := sample.Open
	var pipe io.Reader
	var seen bytes.Buffer
	sample.Open = func() (io.ReadCloser, error) {
		if pipe == nil {
			file, err := open()
			if err != nil || isRegular(file) {
				return file, err
			}
			pipe = file
		}
		return io.NopCloser(io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(pipe, &seen))), nil
	}
	return sample
}

func isRegular(r io.Reader) bool {
	file, isFile := r.(fs.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
