package formats

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*?\bencoding\s*=\s*["']([^"'>]+)["']`)

// xmlAsUTF8 decodes a body from the configured encoding, or else from its own. The flaw is an encoding that we do not know.
func xmlAsUTF8(body io.Reader, configured string) (io.Reader, *flaw) {
	in := bufio.NewReader(&sticky{Reader: body})
	if configured != "" {
		return asUTF8(in, configured), nil
	}
	head, _ := in.Peek(in.Size()) // a read error comes again
	name := ownEncoding(head)
	if name != "" && CheckEncoding(name) != nil {
		return in, malformed(1, unknownEncoding, name).fixedBy(fixXMLEncoding).forOperator(setEncoding, "windows-1252")
	}
	return asUTF8(in, name), nil
}

// ownEncoding returns the encoding that a document's first bytes or its declaration name, or nothing.
func ownEncoding(head []byte) string {
	startsWith := func(start string) bool { return bytes.HasPrefix(head, []byte(start)) }
	switch {
	case startsWith("\xef\xbb\xbf"):
		return "UTF-8"
	case startsWith("\xff\xfe"), startsWith("<\x00"):
		return "UTF-16LE"
	case startsWith("\xfe\xff"), startsWith("\x00<"):
		return "UTF-16BE"
	}
	declared := declaredEncoding.FindSubmatch(head)
	if declared == nil {
		return ""
	}
	name := string(declared[1])
	// A declaration that reads as ASCII is not in UTF-16, whatever it says. .NET writes such, and browsers read them as UTF-8.
	if isWide(name) {
		return "UTF-8"
	}
	return name
}

func isWide(name string) bool {
	found, err := htmlindex.Get(name)
	if err != nil {
		return false
	}
	canonical, _ := htmlindex.Name(found)
	return strings.HasPrefix(canonical, "utf-16")
}
