package httpx

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

// explained turns a body's read errors into an *Error.
type explained struct {
	io.ReadCloser
	explain func(error) error
}

func (e explained) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = e.explain(err)
	}
	return n, err
}

// drain reads a short body to its end, which costs less than a new connection.
func drain(body io.ReadCloser, length int64) {
	if 0 < length && length <= 64<<10 {
		_, _ = io.Copy(io.Discard, body)
	}
	_ = body.Close()
}

// ReadAll reads r into buf, which it reuses, and fails with TooLarge past limit
// bytes. size is what r is expected to hold, or -1.
func ReadAll(buf []byte, r io.Reader, size, limit int64) ([]byte, error) {
	tooLarge := &Error{Cause: TooLarge, Limit: limit}
	if size > limit {
		return buf[:0], tooLarge
	}
	buf = buf[:0]
	if int64(cap(buf)) <= size {
		buf = make([]byte, 0, size+size/16+bytes.MinRead)
	}
	for {
		if len(buf) == cap(buf) {
			// Memory that is never written stays virtual, while each step leaves
			// a resident copy behind. So grow in few, large steps.
			buf = append(make([]byte, 0, min(max(32*int64(len(buf)), 256<<10), limit)+1), buf...)
		}
		n, err := r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		switch {
		case int64(len(buf)) > limit:
			return buf[:0], tooLarge
		case errors.Is(err, io.EOF):
			return buf, nil
		case err != nil:
			return buf[:0], err
		}
	}
}

// Limit fails with TooLarge once r has given more than limit bytes.
func Limit(r io.Reader, limit int64) io.Reader {
	return explained{http.MaxBytesReader(nil, io.NopCloser(r), limit), func(err error) error {
		if is[*http.MaxBytesError](err) {
			return &Error{Cause: TooLarge, Limit: limit}
		}
		return err
	}}
}
