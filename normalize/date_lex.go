package normalize

import (
	"bytes"
	"time"
	"unicode/utf8"
)

// A spelling is a date taken apart: up to three parts of a day, and what stood around them.
type spelling struct {
	parts    [4]part // one to spare, for a "mar" that turns out to be the weekday
	count    int
	weekday  time.Weekday // -1 if none was named
	clock    clock
	hasClock bool
	unknown  []byte // the word at which reading failed, if it was a word

	last     wordKind // of the token before, if that was a word
	seconds  bool
	meridiem bool
	offset   bool
}

// A part is a number, or the name of a month.
type part struct {
	digits []byte // nil for a month
	value  int
	then   byte // the punctuation behind it, or 0
}

// lex takes lower-case text apart, and fails on anything that has no place in a date.
func (s *spelling) lex(text []byte) bool {
	s.weekday = -1
	for c := cursor(text); len(c) > 0; {
		var ok bool
		switch r, size := utf8.DecodeRune(c); {
		case isSpace(r):
			c, ok = c[size:], true
		case isDigit(c[0]):
			ok = s.number(&c)
		case s.hasClock && (r == '+' || r == '-'):
			before, _ := utf8.DecodeLastRune(text[:len(text)-len(c)])
			ok = s.zoneOffset(&c, isSpace(before))
		case r == '(': // RFC 2822 lets a comment follow the offset
			c, ok = nil, s.offset && bytes.IndexByte(c, ')') == len(c)-1
		case r == '.' || r == ',' || r == '/' || r == '-':
			ok = s.punctuation(&c)
		default:
			ok = s.word(&c)
		}
		if !ok {
			return false
		}
	}
	if s.count == 4 && s.weekday < 0 && bytes.HasPrefix(text, []byte("mar")) && !isLetter(text[3]) {
		s.weekday, s.count = time.Tuesday, 3
		copy(s.parts[:], s.parts[1:])
	}
	return s.count <= 3 && s.last != beforeClockWord
}

func (s *spelling) add(p part) bool {
	if s.count == len(s.parts) {
		return false
	}
	s.parts[s.count] = p
	s.count++
	return true
}

func (s *spelling) number(c *cursor) bool {
	width, digits := c.digits(), *c
	var value int
	if width > 4 || !c.number(width, &value) {
		return false
	}
	announced := s.last == beforeClockWord
	s.last = unknownWord
	if !c.take(':') {
		return !announced && s.add(part{digits: digits[:width], value: value})
	}
	if s.hasClock || s.count < 2 || width > 2 || !c.number(2, &s.clock.minute) {
		return false
	}
	s.hasClock, s.clock.hour = true, value
	if s.seconds = c.take(':'); s.seconds {
		if !c.number(2, &s.clock.second) {
			return false
		}
		c.fraction(&s.clock.milli)
	}
	return c.digits() == 0
}

func (s *spelling) zoneOffset(c *cursor, spaced bool) bool {
	afterUTC := s.last == zoneWord && s.clock.offset == 0 // as in GMT+2
	if s.offset || s.clock.zoned && !afterUTC {
		return false
	}
	if behind := (*c)[1:]; (*c)[0] == '-' && !spaced && !afterUTC && !s.seconds && behind.digits() != 4 {
		return false // 10:00-12:00 and 10:00-12 are ranges
	}
	s.offset, s.last = true, unknownWord
	return c.offset(&s.clock, afterUTC) && c.digits() == 0
}

func (s *spelling) punctuation(c *cursor) bool {
	mark := (*c)[0]
	*c = (*c)[1:]
	switch {
	case len(*c) == 0 || s.hasClock:
		return false
	case s.count == 0:
		return s.weekday >= 0 && (mark == '.' || mark == ',')
	}
	before := &s.parts[s.count-1]
	if before.then == 0 {
		before.then = mark
		return true
	}
	return before.then == '.' && mark == ',' // as in "Apr., 2026"
}

func (s *spelling) word(c *cursor) bool {
	end := bytes.IndexFunc(*c, func(r rune) bool { return isSpace(r) || r < utf8.RuneSelf && !isLetter(byte(r)) })
	if end < 0 {
		end = len(*c)
	}
	text := (*c)[:end]
	*c = (*c)[end:]
	w := words[string(text)]
	s.last = w.kind
	switch w.kind {
	case monthWord:
		return !s.hasClock && s.add(part{value: w.value})
	case weekdayWord:
		first := s.count == 0 && s.weekday < 0
		s.weekday = time.Weekday(w.value)
		return first
	case zoneWord:
		// Go prints "+0200 CEST". A name beside an offset must agree with it.
		agrees := !s.clock.zoned || s.offset && s.clock.offset == w.value*3600
		s.clock.offset, s.clock.zoned = w.value*3600, true
		return s.hasClock && agrees
	case meridiemWord:
		// Behind an offset this word, like "Uhr", shows that it was the end of a range.
		fits := s.hasClock && !s.offset && !s.meridiem && 1 <= s.clock.hour && s.clock.hour <= 12
		s.clock.hour, s.meridiem = s.clock.hour%12+w.value, true
		return fits
	case ordinalWord:
		return 0 < s.count && s.count < 3 && !s.hasClock && s.parts[s.count-1].digits != nil
	case beforeClockWord:
		return s.count >= 3 && !s.hasClock
	case afterClockWord:
		return s.hasClock && !s.offset
	default:
		s.unknown = text
		return false
	}
}
