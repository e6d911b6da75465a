package importer

import (
	"context"
	"io"
	"io/fs"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// A Sample is one saved page. The contract's clauses about HTTP are not checked.
type Sample struct {
	Name   string
	Open   func() (io.ReadCloser, error) // called once for each read
	Format Format                        // nil for the contract's array
	Paging Paging                        // only its paths count: a page that has a next one is incomplete
}

// Describe implements [Source].
func (s Sample) Describe() Description {
	return Description{Location: s.Name, Bridged: s.Format != nil, Paging: s.Paging}
}

// Read implements [Source].
func (s Sample) Read(_ context.Context, in *Intake) (Stop, error) {
	file, err := s.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	size := int64(-1)
	if file, ok := file.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	page := Page{Number: 1}
	var decoded *Decoded
	if page.Body, decoded, err = readBody(nil, file, size, in.run.options.MaxPageSize, s.Format); err != nil {
		if p, ok := check.Request(requestFailed, err); ok {
			in.Fail(p, page)
			return StopInvalidPage, nil
		}
		return "", err
	}
	only := in.newArrival(page, paging.Page{}, decoded)
	if _, ok, err := in.receive(only); !ok || err != nil {
		return StopInvalidPage, err
	}
	if p := in.tally.UnprovenAlone(only.facts); p != nil {
		in.Fail(*p, page)
	}
	return StopLastPage, nil
}
