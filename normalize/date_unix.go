package normalize

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/flyo-import/flyo-import/validate"
)

var (
	firstMilli = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	lastMilli  = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() - 1
)

// isNumber takes what JSON calls a number, also with a plus or leading zeros.
func isNumber(text []byte) bool {
	c := cursor(text)
	digits := func() bool {
		n := c.digits()
		c = c[n:]
		return n > 0
	}
	signed := func() bool {
		_ = c.take('-') || c.take('+')
		return digits()
	}
	return signed() && (!c.take('.') || digits()) && (!c.take('e') && !c.take('E') || signed()) && len(c) == 0
}

func (n *Normalizer) readTimestamp(text []byte) (moment, bool) {
	millis := toMillis(text)
	if m, isPacked := readPacked(millis); isPacked {
		return m, true
	}
	if n.isNear1970(millis) {
		return n.readNear1970(text, millis)
	}
	m := moment{zoned: true, sentinel: millis == 0 || millis == -1000}
	if millis >= 1e14 || millis <= -1e14 {
		m.suspect = &likeMillis
		if millis%1000 < 0 {
			millis -= 1000 // cut towards the past, as the fraction of an ISO time is
		}
		millis /= 1000
	}
	if millis < firstMilli || millis > lastMilli {
		if m.suspect != nil {
			n.report(timestampSuspect.Because(validate.Text{EN: "far too large for seconds", DE: "viel zu gross für Sekunden"}))
		}
		return m, n.invalid(outOfRange)
	}
	m.wall = time.UnixMilli(millis).UTC()
	return m, true
}

// toMillis multiplies a number by 1,000 and rounds down, exactly: as a float64,
// 1712455200.123 is a little less than that. It saturates.
func toMillis(number []byte) int64 {
	if c := cursor(number); len(c) <= 15 && c.digits() == len(c) {
		var seconds int64
		for _, digit := range number {
			seconds = 10*seconds + int64(digit-'0')
		}
		return seconds * 1000
	}
	// The float keeps absurd exponents away from the exact arithmetic.
	rough, _ := strconv.ParseFloat(string(number), 64)
	switch {
	case math.Abs(rough) > 1e15:
		return math.MaxInt64
	case math.Abs(rough) < 1e-9, len(number) > 100:
		return int64(math.Floor(rough * 1000))
	}
	exact, _ := new(big.Rat).SetString(string(bytes.TrimPrefix(number, []byte("+"))))
	exact.Mul(exact, big.NewRat(1000, 1))
	return new(big.Int).Div(exact.Num(), exact.Denom()).Int64()
}
