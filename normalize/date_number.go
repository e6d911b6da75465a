package normalize

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/flyo-import/flyo-import/validate"
)

// This file has the numbers that stand in date fields and are not Unix seconds.

var (
	likeMillis = validate.Text{EN: "looks like milliseconds", DE: "sieht nach Millisekunden aus"}
	likePacked = validate.Text{EN: "looks like {1}", DE: "sieht nach {1} aus"}
	likeSerial = validate.Text{
		EN: "looks like a spreadsheet's number for a day",
		DE: "sieht nach der Tageszahl einer Tabellenkalkulation aus",
	}
	likeEitherOrder = validate.Text{EN: "looks like DDMMYYYY or MMDDYYYY", DE: "sieht nach DDMMYYYY oder MMDDYYYY aus"}
	likeMonth       = validate.Text{EN: "looks like a year and a month, without a day", DE: "sieht nach Jahr und Monat ohne Tag aus"}
	likeClock       = validate.Text{EN: "looks like a time of day, without a date", DE: "sieht nach einer Uhrzeit ohne Datum aus"}
	likeDayOrClock  = validate.Text{
		EN: "looks like a day and a month without a year, or a time of day",
		DE: "sieht nach Tag und Monat ohne Jahr aus, oder nach einer Uhrzeit",
	}
	likeNoDate = validate.Text{
		EN: "as Unix seconds it would be a time around 1970",
		DE: "als Unix-Sekunden wäre das eine Zeit um 1970",
	}
	yearOrSecond = validate.Text{EN: "a year, or seconds since 1970", DE: "ein Jahr oder Sekunden seit 1970"}
	fixWholeDate = validate.Text{
		EN: "send the whole date in ISO 8601, as YYYY-MM-DD",
		DE: "das ganze Datum in ISO 8601 senden, als YYYY-MM-DD",
	}

	serialEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	twoParts    = regexp.MustCompile(`^(\d\d?)\.(\d\d?)$`)
)

const (
	// A spreadsheet's numbers for the days from 1927 to 2099.
	firstSerial, lastSerial = 10_000, 73_050
	// Seconds from the start of 1967 to that of 1970, and from there to the start of 1973.
	threeYears = 1096 * 24 * 60 * 60
)

func isUsualYear(year int) bool { return 1900 <= year && year <= 2099 }

// readPacked reads YYYYMMDD, which hhmm or hhmmss may follow.
func readPacked(millis int64) (m moment, found bool) {
	isUsualTimestamp := 1e11 <= millis && millis < 1e14
	if isUsualTimestamp || millis <= 0 || millis%1000 != 0 {
		return m, false
	}
	digits := strconv.FormatInt(millis/1000, 10)
	if !slices.Contains([]int{8, 12, 14}, len(digits)) {
		return m, false
	}
	wall, err := time.Parse("20060102150405"[:len(digits)], digits)
	if err != nil || !isUsualYear(wall.Year()) {
		return m, false
	}
	return moment{wall: wall, day: wall.Day(), suspect: new(likePacked.With("YYYYMMDDhhmmss"[:len(digits)]))}, true
}

// isNear1970 is true of a number that is far more likely to be something else than Unix seconds.
func (n *Normalizer) isNear1970(millis int64) bool {
	const hour = 3_600_000
	isPlaceholder := millis == 0 || millis == -1000
	isWholeHour := millis%hour == 0 && !n.Spreadsheet
	return max(millis, -millis) < threeYears*1000 && !isPlaceholder && !isWholeHour
}

// readNear1970 reads such a number as what it probably is. If that is no whole date, it cannot be read.
func (n *Normalizer) readNear1970(text []byte, millis int64) (moment, bool) {
	whole, isWhole := int(millis/1000), millis%1000 == 0
	what := likeNoDate
	switch parts := twoParts.FindSubmatch(text); {
	case isWhole && isUsualYear(whole):
		n.report(dateAmbiguous.Because(yearOrSecond))
		return moment{}, false
	case firstSerial <= whole && whole <= lastSerial:
		days, _ := strconv.ParseFloat(string(text), 64)
		return moment{wall: serialEpoch.Add(time.Duration(math.Round(days*86400)) * time.Second), suspect: &likeSerial}, true
	case isWhole && whole >= 1_000_000 && isUsualYear(whole%10_000):
		return n.readYearLast(whole)
	case isWhole && isUsualYear(whole/100) && 1 <= whole%100 && whole%100 <= 12:
		what = likeMonth
	case parts != nil:
		what = likeDayOrClock
		if second, _ := strconv.Atoi(string(parts[2])); second == 0 || second > 12 {
			what = likeClock
		}
	}
	return moment{}, n.unreadableNumber(what)
}

// readYearLast reads DDMMYYYY or MMDDYYYY, if only one of the two can be meant.
func (n *Normalizer) readYearLast(number int) (moment, bool) {
	year, first, second := number%10_000, number/1_000_000, number/10_000%100
	dayFirst, monthFirst := calendarDay{year, second, first}, calendarDay{year, first, second}
	mayBeDayFirst := dayFirst.exists() && (n.DayFirst == nil || *n.DayFirst)
	mayBeMonthFirst := monthFirst.exists() && (n.DayFirst == nil || !*n.DayFirst)
	day, form := dayFirst, "DDMMYYYY"
	switch {
	case !mayBeDayFirst && !mayBeMonthFirst:
		return moment{}, n.unreadableNumber(likeNoDate)
	case !mayBeDayFirst:
		day, form = monthFirst, "MMDDYYYY"
	case mayBeMonthFirst && first != second:
		return moment{}, n.unreadableNumber(likeEitherOrder)
	}
	m, ok := n.build(day, clock{})
	m.suspect = new(likePacked.With(form))
	return m, ok
}

// unreadableNumber reports a number that no lowered rule can make a date of, and returns false for the caller to pass on.
func (n *Normalizer) unreadableNumber(what validate.Text) bool {
	p := validate.Problem{Rule: timestampSuspect, Detail: what, IfLowered: dateInvalid}
	n.report(p.FixedBy(fixWholeDate))
	return false
}
