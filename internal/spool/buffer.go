package spool

import (
	"bytes"
)

const bufferBytes = 256 << 10

// A Buffer keeps a little in memory, and the rest in a temporary file. The zero value is empty.
type Buffer struct {
	file   *File
	onDisk int64
	tail   []byte
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.tail = append(b.tail, data...)
	if len(b.tail) < bufferBytes {
		return len(data), nil
	}
	if b.file == nil {
		var err error
		if b.file, err = NewFile(); err != nil {
			return 0, err
		}
	}
	if _, err := b.file.Write(b.tail); err != nil {
		return 0, failed(err)
	}
	b.onDisk += int64(len(b.tail))
	b.tail = b.tail[:0]
	return len(data), nil
}

// Len returns how many bytes were written.
func (b *Buffer) Len() int64 { return b.onDisk + int64(len(b.tail)) }

// ReadAt implements [io.ReaderAt].
func (b *Buffer) ReadAt(into []byte, offset int64) (n int, err error) {
	if offset < b.onDisk {
		n, err = b.file.ReadAt(into[:min(int64(len(into)), b.onDisk-offset)], offset)
	}
	if err != nil || n == len(into) {
		return n, err
	}
	more, err := bytes.NewReader(b.tail).ReadAt(into[n:], max(offset-b.onDisk, 0))
	return n + more, err
}

// Close frees it.
func (b *Buffer) Close() {
	if b.file != nil {
		b.file.Close()
	}
}
