package httpx

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

// endsByClosing reports whether a whole body and a cut one would look the same:
// it has no length, no last chunk and no checksum.
func endsByClosing(response *http.Response) bool {
	framed := response.ProtoMajor > 1 || response.ContentLength >= 0 || len(response.TransferEncoding) > 0
	return !framed && len(encodingsOf(response)) == 0
}

// lastLine follows a body to see where it ends.
type lastLine struct {
	io.ReadCloser
	breaks  int
	midLine bool
	ended   bool
}

func (l *lastLine) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	if n > 0 {
		l.breaks += bytes.Count(p[:n], []byte("\n"))
		l.midLine = p[n-1] != '\n' && p[n-1] != '\r'
	}
	l.ended = errors.Is(err, io.EOF)
	return n, err
}

// unfinished returns the number of the line in which the body ended, or 0 if it ended with a line break.
func (l *lastLine) unfinished() int {
	if l == nil || !l.ended || !l.midLine {
		return 0
	}
	return l.breaks + 1
}
