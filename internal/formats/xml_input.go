package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

var (
	errLongToken = errors.New("the token is too long")
	errNotUTF8   = errors.New("the text is not UTF-8")
)

// A controlError is a character that XML does not allow.
type controlError byte

func (c controlError) Error() string { return fmt.Sprintf("U+%04X", byte(c)) }

// xmlInput feeds encoding/xml, which would buffer a token of any size, and checks characters only at a token's end.
// Here a wrong one stops the read on its own line.
type xmlInput struct {
	in        *bufio.Reader
	left      int   // bytes that the current token may still take
	continued int   // bytes still to come of a character that was checked
	err       error // why the input ended
}

func (x *xmlInput) ReadByte() (byte, error) {
	b, err := x.in.ReadByte()
	x.left--
	switch {
	case err != nil:
	case x.left < 0:
		err = errLongToken
	case x.continued > 0:
		x.continued--
	case b >= utf8.RuneSelf:
		err = x.checkCharacter(b)
	case b < ' ' && b != '\n' && b != '\t' && b != '\r':
		err = controlError(b)
	}
	x.err = err
	return b, err
}

// checkCharacter looks ahead at the bytes that complete a character.
func (x *xmlInput) checkCharacter(first byte) error {
	rest, err := x.in.Peek(utf8.UTFMax - 1)
	character := append(make([]byte, 0, utf8.UTFMax), first)
	character = append(character, rest...)
	if !utf8.FullRune(character) {
		return err
	}
	_, size := utf8.DecodeRune(character)
	if size == 1 {
		return errNotUTF8
	}
	x.continued = size - 1
	return nil
}

// Read makes this the io.Reader that encoding/xml asks for, though that only calls ReadByte.
func (x *xmlInput) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = x.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}

// keepCharset tells encoding/xml that the text is UTF-8 by now, whatever its declaration says.
func keepCharset(_ string, text io.Reader) (io.Reader, error) { return text, nil }
