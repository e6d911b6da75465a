package normalize

import (
	"bytes"
	"time"

	"github.com/araddon/dateparse"
	"golang.org/x/text/unicode/norm"

	"github.com/flyo-import/flyo-import/validate"
)

const (
	maxSpelled = 100  // no spelling of a date comes near this length
	maxDays    = 4096 // remembered for each field
)

var germanWeekdays = [...]string{"Sonntag", "Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag"}

// readSpelled reads what is neither a number nor ISO 8601. dateparse reads the
// day. It sees only a whole one, in English and in a form that it cannot
// mistake, and never the time or the zone, which it gets wrong.
func (n *Normalizer) readSpelled(text []byte) (moment, bool) {
	var s spelling
	if !s.lex(norm.NFC.Bytes(bytes.ToLower(text))) {
		if len(s.unknown) > 0 && s.count > 0 {
			return moment{}, n.invalid(validate.Text{EN: `"{1}" is no part of a date`, DE: `"{1}" gehört nicht zu einem Datum`}, string(s.unknown))
		}
		return moment{}, n.invalid(notADate)
	}
	if s.count < 3 {
		return moment{}, n.invalid(validate.Text{EN: "year, month and day are all needed", DE: "Jahr, Monat und Tag sind alle nötig"})
	}
	day, ok := n.readDay(s.parts[0], s.parts[1], s.parts[2])
	if !ok {
		return moment{}, false
	}
	shortYear := len(s.parts[0].digits) != 4 && len(s.parts[2].digits) != 4
	if actual := day.Weekday(); s.weekday >= 0 && s.weekday != actual {
		return moment{}, n.invalid(validate.Text{EN: "{1} is a {2}", DE: "der {1} ist ein {3}"},
			dayText(day, shortYear), actual.String(), germanWeekdays[actual])
	}
	m, ok := n.build(calendarDay{day.Year(), int(day.Month()), day.Day()}, s.clock)
	m.spelled = true
	m.shortYear = shortYear
	return m, ok
}

// readDay decides which of three parts is the year, the month and the day.
func (n *Normalizer) readDay(a, b, c part) (time.Time, bool) {
	short := func(p part) bool { return len(p.digits) == 1 || len(p.digits) == 2 }
	named := func(p part) bool { return p.digits == nil }
	yearLast := len(c.digits) == 4 || len(c.digits) == 2
	punctuated := short(b) && a.then == b.then && a.then != 0 && a.then != ','

	var year, month, day part
	switch {
	case len(a.digits) == 4 && short(c) && (named(b) || punctuated):
		year, month, day = a, b, c
	case named(a) && short(b) && len(c.digits) == 4:
		year, month, day = c, a, b
	case short(a) && yearLast && (named(b) || punctuated && a.then == '.'):
		year, month, day = c, b, a
	case short(a) && yearLast && punctuated:
		return n.readEitherOrder(a, b, c)
	default:
		return time.Time{}, n.invalid(notADate)
	}
	return n.mustParseDay(year, month, day)
}

func (n *Normalizer) readEitherOrder(a, b, year part) (time.Time, bool) {
	n.sawDayFirst = n.sawDayFirst || a.value > 12 && a.value <= 31 && b.value <= 12
	n.sawMonthFirst = n.sawMonthFirst || b.value > 12 && b.value <= 31 && a.value <= 12
	if n.DayFirst != nil && *n.DayFirst || n.DayFirst == nil && a.value > 12 {
		return n.mustParseDay(year, b, a)
	}
	monthFirst, ok := n.mustParseDay(year, a, b)
	if !ok || n.DayFirst != nil {
		return monthFirst, ok
	}
	if dayFirst, ok := n.parseDay(year, b, a); ok && !dayFirst.Equal(monthFirst) {
		n.report(dateAmbiguous.Because(validate.Text{EN: "{1} or {2}", DE: "{1} oder {2}"},
			dayText(dayFirst, len(year.digits) == 2), dayText(monthFirst, len(year.digits) == 2)))
		return time.Time{}, false
	}
	return monthFirst, true
}

// ProvenOrder says whether the values so far show that the day comes first in dates such as 04/12/2026. It is nil if they do not decide.
func (n *Normalizer) ProvenOrder() (dayFirst *bool) {
	if n.sawDayFirst == n.sawMonthFirst {
		return nil
	}
	return new(n.sawDayFirst)
}

// mustParseDay is parseDay that reports a failure.
func (n *Normalizer) mustParseDay(year, month, day part) (time.Time, bool) {
	t, ok := n.parseDay(year, month, day)
	if !ok {
		written := string(year.digits)
		if len(year.digits) == 2 {
			year.value = 1969 + (year.value+31)%100 // 69 to 99, then 00 to 68
			written = "'" + written
		}
		return t, n.impossible(calendarDay{year.value, month.value, day.value}, written)
	}
	return t, true
}

func (n *Normalizer) parseDay(year, month, day part) (time.Time, bool) {
	text := n.spelled[:0]
	if month.digits == nil {
		text = append(append(append(append(text, day.digits...), ' '), time.Month(month.value).String()[:3]...), ' ')
	} else {
		text = append(append(append(append(text, month.digits...), '/'), day.digits...), '/')
	}
	text = append(text, year.digits...)
	n.spelled = text
	if t, ok := n.days[string(n.spelled)]; ok {
		return t, true
	}
	if n.days == nil || len(n.days) == maxDays {
		n.days = map[string]time.Time{}
	}
	t, err := dateparse.ParseIn(string(n.spelled), time.UTC)
	if err == nil {
		n.days[string(n.spelled)] = t
	}
	return t, err == nil
}
