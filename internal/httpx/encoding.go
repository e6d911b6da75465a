package httpx

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var unpackers = map[string]func(*bufio.Reader) (io.Reader, error){"gzip": gunzip, "x-gzip": gunzip, "deflate": inflate}

// Servers put these into Content-Encoding for a body that is not packed at all.
var notPacked = regexp.MustCompile(`^(|identity|none|binary|[78]bit|aws-chunked|chunked|utf-?8|(us-)?ascii|iso-.*|windows-.*)$`)

// askForGzip replaces any configured Accept-Encoding, which may name what we cannot unpack.
func askForGzip(request *http.Request) {
	request.Header.Del("Accept-Encoding")
	if request.Header.Get("Range") == "" { // a range of packed bytes is not that of the file
		request.Header.Set("Accept-Encoding", "gzip")
	}
}

// encodingsOf returns how a body was packed, in the order in which that was done.
func encodingsOf(response *http.Response) []string {
	var names []string
	for _, line := range response.Header.Values("Content-Encoding") {
		for name := range strings.SplitSeq(strings.ToLower(line), ",") {
			if name = strings.TrimSpace(name); !notPacked.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// unpack makes the response's body the unpacked one.
func unpack(response *http.Response, target *url.URL) error {
	for _, name := range slices.Backward(encodingsOf(response)) {
		packed := bufio.NewReader(response.Body)
		if _, err := packed.Peek(1); errors.Is(err, io.EOF) {
			return nil // no body, as with a 204
		} else if err != nil {
			return err
		}
		open := unpackers[name]
		if open == nil {
			return &Error{Cause: UnknownEncoding, Subject: name}
		}
		explain := func(err error) error { return explainUnpacking(err, name, target) }
		body, err := open(packed)
		if err != nil {
			return explain(err)
		}
		response.Body = explained{io.NopCloser(body), explain}
		response.ContentLength = -1
		response.Uncompressed = true
	}
	return nil
}

func explainUnpacking(err error, encoding string, target *url.URL) error {
	faults := []error{gzip.ErrHeader, gzip.ErrChecksum, zlib.ErrHeader, zlib.ErrChecksum, zlib.ErrDictionary}
	switch {
	case is[flate.CorruptInputError](err), slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) }):
		return &Error{Cause: BadEncoding, Subject: encoding}
	case errors.Is(err, io.ErrUnexpectedEOF):
		return classify(err, target)
	}
	return err // the connection's, which is explained already
}

func gunzip(packed *bufio.Reader) (io.Reader, error) { return gzip.NewReader(packed) }

// inflate reads both things that servers call deflate: with zlib's header, as the standard says, and without.
func inflate(packed *bufio.Reader) (io.Reader, error) {
	head, _ := packed.Peek(2)
	hasHeader := len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0
	if hasHeader {
		return zlib.NewReader(packed)
	}
	return flate.NewReader(packed), nil
}
