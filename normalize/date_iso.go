package normalize

// A clock is a time of day as written. The zero value is midnight in no zone.
type clock struct {
	hour, minute, second, milli int
	offset                      int // seconds east of UTC
	zoned                       bool
	comma                       bool // before the fraction of a second
}

// A cursor reads a date from left to right.
type cursor []byte

func (c *cursor) take(b byte) bool {
	if len(*c) == 0 || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

// digits returns how many digits come next.
func (c *cursor) digits() int {
	n := 0
	for n < len(*c) && isDigit((*c)[n]) {
		n++
	}
	return n
}

// number reads exactly that many digits into *value.
func (c *cursor) number(width int, value *int) bool {
	if len(*c) < width {
		return false
	}
	n := 0
	for _, b := range (*c)[:width] {
		if !isDigit(b) {
			return false
		}
		n = 10*n + int(b-'0')
	}
	*c, *value = (*c)[width:], n
	return true
}

// fraction reads the part of a second, if one follows, cut to milliseconds.
func (c *cursor) fraction(milli *int) {
	if len(*c) < 2 || (*c)[0] != '.' && (*c)[0] != ',' || !isDigit((*c)[1]) {
		return
	}
	*c = (*c)[1:]
	for scale := 100; len(*c) > 0 && isDigit((*c)[0]); scale /= 10 {
		*milli += scale * int((*c)[0]-'0')
		*c = (*c)[1:]
	}
}

// offset reads ±hh, ±hhmm or ±hh:mm, and with short also ±h.
func (c *cursor) offset(into *clock, short bool) bool {
	sign := 1
	if c.take('-') {
		sign = -1
	} else if !c.take('+') {
		return false
	}
	var hours, minutes int
	if !c.number(2, &hours) && (!short || !c.number(1, &hours)) {
		return false
	}
	if (c.take(':') || c.digits() > 0) && (!c.number(2, &minutes) || minutes > 59) {
		return false
	}
	into.offset, into.zoned = sign*(hours*3600+minutes*60), true
	return true
}

// scanISO reads an ISO 8601 calendar date with an optional time, in the
// extended or the basic format. It checks the form, not the ranges.
func scanISO(text []byte) (d calendarDay, t clock, ok bool) {
	c := cursor(text)
	if !c.number(4, &d.year) {
		return d, t, false
	}
	extended := c.take('-')
	if !c.number(2, &d.month) || c.take('-') != extended || !c.number(2, &d.day) {
		return d, t, false
	}
	if len(c) == 0 {
		return d, t, extended // eight digits alone are a number
	}
	withT := c.take('T') || c.take('t')
	if !withT && (!extended || !c.take(' ')) || !c.number(2, &t.hour) {
		return d, t, false
	}
	// part reads the minutes or the seconds, if they follow.
	part := func(value *int) bool {
		rest := c
		if colon := rest.take(':'); (colon || withT) && rest.number(2, value) {
			c = rest
			return true
		}
		return false
	}
	withMinutes := part(&t.minute)
	if withMinutes && part(&t.second) {
		t.comma = len(c) > 0 && c[0] == ','
		c.fraction(&t.milli)
	}
	if c.take('Z') || c.take('z') {
		t.zoned = true
	} else if len(c) > 0 && !c.offset(&t, false) {
		return d, t, false
	}
	return d, t, len(c) == 0 && (withT || withMinutes)
}
