package normalize

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // a value may name any zone, and the host may have none
	"unicode"

	"github.com/flyo-import/flyo-import/validate"
)

// This file has the forms that are first rewritten, or taken apart, before another reader gets them.

var (
	weekDate    = regexp.MustCompile(`^(\d{4})-?W(\d\d)-?([1-7])([T ].*)?$`)
	ordinalDate = regexp.MustCompile(`^(\d{4})-(\d{3})([T ].*)?$`)
	dotNet      = regexp.MustCompile(`^\\?/Date\((-?\d{1,16})([+-]\d{4})?\)\\?/$`)
	db2         = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)-(\d\d)\.(\d\d)\.(\d\d(\.\d+)?)$`)
	zonedDay    = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(Z|[+-](0\d|1[0-4]):(00|30|45))$`)
	swissClock  = regexp.MustCompile(`(?i)([\s,]\d\d?)\.(\d\d\s*uhr)`)
	fullHour    = regexp.MustCompile(`(?i)([\s,]\d\d?)(\s*uhr)`)
	zoneName    = regexp.MustCompile(`^(.*?)(?:\s+|\s*[\[(])([A-Z][A-Za-z]+(?:/[A-Z][\w+-]+){1,2})[\])]?$|^(.*?)\s*\[(UTC|GMT)\]$`)

	noSuchWeek = validate.Text{EN: "{1} has no week {2}", DE: "{1} hat keine Woche {2}"}
	noSuchDay  = validate.Text{EN: "{1} has no day {2}", DE: "{1} hat keinen Tag {2}"}
)

// readOther reads what is neither a number nor an ISO calendar date.
func (n *Normalizer) readOther(text []byte) (moment, bool) {
	if len(text) > maxSpelled {
		return moment{}, n.invalid(notADate)
	}
	if !mayNeedRewriting(text) {
		return n.readSpelled(text)
	}
	if parts := zoneName.FindSubmatch(text); parts != nil {
		if zone := n.loadZone(string(parts[2]) + string(parts[4])); zone != nil {
			return n.readInZone(slices.Concat(parts[1], parts[3]), zone)
		}
	}
	if parts := dotNet.FindSubmatch(text); parts != nil {
		return readDotNet(parts[1], parts[2]), true
	}
	if weekDate.Match(text) || ordinalDate.Match(text) {
		return n.readCounted(text)
	}
	switch {
	case db2.Match(text):
		text = db2.ReplaceAll(text, []byte("$1 $2:$3:$4"))
	case zonedDay.Match(text) && n.Type == Date:
		text = text[:len(time.DateOnly)] // a day is that day in any zone
	case zonedDay.Match(text):
		text = zonedDay.ReplaceAll(text, []byte("${1}T00:00$2"))
	default:
		text = fullHour.ReplaceAll(swissClock.ReplaceAll(text, []byte("$1:$2")), []byte("$1:00$2"))
	}
	m, ok := n.readPlain(text)
	m.spelled = true
	return m, ok
}

// mayNeedRewriting spares the usual spellings, such as 24.12.2026 and those of RFC 2822, all the patterns.
func mayNeedRewriting(text []byte) bool {
	startsAsISO := len(text) > 4 && (text[4] == '-' || text[4] == 'W')
	mayNameZone := bytes.IndexByte(text, '[') >= 0 || bytes.IndexByte(text, '/') >= 0 && bytes.ContainsFunc(text, unicode.IsUpper)
	return startsAsISO || mayNameZone || bytes.Contains(text, []byte("hr")) || bytes.Contains(text, []byte("HR"))
}

// readPlain reads an ISO calendar date, or a spelled one.
func (n *Normalizer) readPlain(text []byte) (moment, bool) {
	if day, clock, isISO := scanISO(text); isISO {
		return n.build(day, clock)
	}
	return n.readSpelled(text)
}

// readCounted reads ISO 8601's other two ways to name a day: by its week, and by its number in the year.
func (n *Normalizer) readCounted(text []byte) (moment, bool) {
	number := func(digits []byte) int {
		value, _ := strconv.Atoi(string(digits))
		return value
	}
	var day time.Time
	var rest []byte
	if parts := weekDate.FindSubmatch(text); parts != nil {
		year, week := number(parts[1]), number(parts[2])
		inWeekOne := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
		sinceMonday := (int(inWeekOne.Weekday()) + 6) % 7
		day, rest = inWeekOne.AddDate(0, 0, 7*(week-1)+number(parts[3])-1-sinceMonday), parts[4]
		if actual, _ := day.ISOWeek(); actual != year {
			return moment{}, n.invalid(noSuchWeek, string(parts[1]), strconv.Itoa(week))
		}
	} else {
		parts := ordinalDate.FindSubmatch(text)
		day, rest = time.Date(number(parts[1]), time.January, number(parts[2]), 0, 0, 0, 0, time.UTC), parts[3]
		if day.Year() != number(parts[1]) {
			return moment{}, n.invalid(noSuchDay, string(parts[1]), strconv.Itoa(number(parts[2])))
		}
	}
	return n.readPlain(append(day.AppendFormat(nil, time.DateOnly), rest...))
}

// readDotNet reads /Date(1800000000000+0100)/. The number is the instant, and the offset only says how it was written.
func readDotNet(number, offset []byte) moment {
	millis, _ := strconv.ParseInt(string(number), 10, 64)
	var written clock
	c := cursor(offset)
	c.offset(&written, false)
	wall := time.UnixMilli(millis).UTC().Add(time.Duration(written.offset) * time.Second)
	return moment{wall: wall, offset: written.offset, zoned: true, spelled: true}
}

// readInZone reads a time behind which a zone is named. An offset beside the name decides, as in Java.
func (n *Normalizer) readInZone(text []byte, zone *time.Location) (moment, bool) {
	m, ok := n.readOther(text)
	isDayAlone := n.Type == Date && m.wall.Equal(m.wall.Truncate(24*time.Hour))
	if !ok || m.zoned || isDayAlone {
		return m, ok
	}
	instant, ok := n.instantIn(m.wall, zone)
	m.offset = int(m.wall.Sub(instant).Seconds())
	m.zoned = true
	return m, ok
}

// loadZone returns nil for a name that is no zone's.
func (n *Normalizer) loadZone(name string) *time.Location {
	if known := n.zones[name]; known != nil {
		return known
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	if n.zones == nil {
		n.zones = map[string]*time.Location{}
	}
	n.zones[name] = zone
	return zone
}

// Flyo is Swiss, so its servers most likely count days in UTC or in this zone.
var swissZone = sync.OnceValue(func() *time.Location {
	zone, _ := time.LoadLocation("Europe/Zurich") // it is embedded
	return zone
})
