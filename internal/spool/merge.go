package spool

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// A run is a sorted stretch of the file, and its entry that is up next.
type run struct {
	Entry
	age    int
	in     *bufio.Reader
	buffer []byte
}

func (r *run) advance() (more bool, err error) {
	sizes, err := r.in.Peek(header)
	if errors.Is(err, io.EOF) && len(sizes) == 0 {
		return false, nil
	} else if err != nil {
		return false, failed(err)
	}
	keyEnd := header + int(binary.LittleEndian.Uint32(sizes))
	end := keyEnd + int(binary.LittleEndian.Uint32(sizes[4:]))
	r.buffer = slices.Grow(r.buffer[:0], end)[:end]
	r.Key, r.Value = r.buffer[header:keyEnd], r.buffer[keyEnd:]
	_, err = io.ReadFull(r.in, r.buffer)
	return err == nil, failed(err)
}

func (s *Spool) merge(visit func(Entry) error) error {
	// Sorted by the next key of each, the newest first among equal keys.
	var queue []*run
	enter := func(r *run) error {
		more, err := r.advance()
		if more {
			i, _ := slices.BinarySearchFunc(queue, r, func(a, b *run) int { return cmp.Or(bytes.Compare(a.Key, b.Key), b.age-a.age) })
			queue = slices.Insert(queue, i, r)
		}
		return err
	}
	start := int64(0)
	for age, end := range s.ends {
		if err := enter(&run{age: age, in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), 64<<10)}); err != nil {
			return err
		}
		start = end
	}
	var last []byte
	for first := true; len(queue) > 0; first = false {
		r := queue[0]
		queue = slices.Delete(queue, 0, 1)
		if first || !bytes.Equal(r.Key, last) {
			last = append(last[:0], r.Key...)
			if err := visit(r.Entry); err != nil {
				return err
			}
		}
		if err := enter(r); err != nil {
			return err
		}
	}
	return nil
}
