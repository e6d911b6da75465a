package spool

import "os"

// A File is a temporary one. Where the system allows, it has no name, so not even a kill leaves it behind.
type File struct {
	*os.File
	named bool
}

// NewFile makes an empty one.
func NewFile() (*File, error) {
	file, err := os.CreateTemp("", "flyo-import-*.tmp")
	if err != nil {
		return nil, failed(err)
	}
	return &File{file, os.Remove(file.Name()) != nil}, nil
}

// Close frees it.
func (f *File) Close() {
	if _ = f.File.Close(); f.named {
		_ = os.Remove(f.Name())
	}
}
