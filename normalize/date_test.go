package normalize

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

// all gives several inputs one outcome.
func all(stored, codes string, inputs ...string) (rows []row) {
	for _, in := range inputs {
		rows = append(rows, row{in, stored, codes})
	}
	return rows
}

func TestTimestamps(t *testing.T) {
	rows := []row{
		{"1776007800", "2026-04-12T15:30:00.000Z", ""},
		{"1776007800.123", "2026-04-12T15:30:00.123Z", ""},
		{"1776007800.9999", "2026-04-12T15:30:00.999Z", ""},
		{"1.7760078e9", "2026-04-12T15:30:00.000Z", ""},
		{"-1", "1969-12-31T23:59:59.000Z", "date-placeholder"},
		{"-1776007800", "1913-09-21T08:30:00.000Z", ""},
		{"-86400", "1969-12-31T00:00:00.000Z", ""},
		{"94694401", "1973-01-01T00:00:01.000Z", ""},
		{"1", unreadable, "timestamp-suspect"},
		{"-0.0005", unreadable, "timestamp-suspect"},
		{"1899", unreadable, "timestamp-suspect"},
		{"20260230", unreadable, "timestamp-suspect"},
		{"46135.5", "2026-04-23T12:00:00.000Z", "datetime-no-zone timestamp-suspect"},
		{"17032027", "2027-03-17T00:00:00.000Z", "datetime-no-zone timestamp-suspect"},
		{"20270317083500", "2027-03-17T08:35:00.000Z", "datetime-no-zone timestamp-suspect"},
		{"99999999999", "5138-11-16T09:46:39.000Z", ""},
		{"100000000000", "1973-03-03T09:46:40.000Z", "timestamp-suspect"},
		{"-100000000000", "1966-10-31T14:13:20.000Z", "timestamp-suspect"},
		{"1776007800123", "2026-04-12T15:30:00.123Z", "timestamp-suspect"},
		{"20260412", "2026-04-12T00:00:00.000Z", "datetime-no-zone timestamp-suspect"},
		{"1900", unreadable, "date-ambiguous"},
		{"2099", unreadable, "date-ambiguous"},
		{"1776007800123456", unreadable, "date-invalid timestamp-suspect"},
		{"-1e999", unreadable, "date-invalid timestamp-suspect"},
		{"-99999999999", unreadable, "date-invalid"},
		{"0", "1970-01-01T00:00:00.000Z", "date-placeholder"},
		{"0e999999999", "1970-01-01T00:00:00.000Z", "date-placeholder"},
		{"-62135596800", "0001-01-01T00:00:00.000Z", "date-placeholder"},
	}
	verify(t, &Normalizer{Type: Datetime}, rows)
	for i, r := range rows {
		if rows[i].stored = `"` + r.stored + `"`; r.stored == unreadable {
			rows[i].stored = ""
		}
	}
	checkJSON(t, &Normalizer{Type: Datetime}, rows)

	verify(t, &Normalizer{Type: Date}, []row{
		{" 1776036600 ", "2026-04-12", "date-zone-dependent"},
		{"-1", "1969-12-31", "date-placeholder"},
		{"19000101", "1900-01-01", "date-placeholder timestamp-suspect"},
		{"20991231", "2099-12-31", "timestamp-suspect"},
		{"1776007800000", "2026-04-12", "timestamp-suspect"},
		{"2026", unreadable, "date-ambiguous"},
	})
}

func TestISO(t *testing.T) {
	// The zone must change nothing here, and dateparse lets it.
	for _, n := range []*Normalizer{{Type: Datetime}, {Type: Datetime, Zone: zurich}} {
		verify(t, n, all("2026-04-12T15:30:00.000Z", "",
			"2026-04-12T15:30:00.000Z", "2026-04-12T15:30:00Z", "2026-04-12T15:30Z", "2026-04-12 15:30:00Z", "2026-04-12t15:30:00z",
			"2026-04-12T17:30:00+02:00", "2026-04-12T17:30:00+0200", "2026-04-12T17:30:00+02", "2026-04-12 17:30+02:00",
			"2026-04-12T15:30:00-00:00", "2026-04-12T21:15+05:45", "2026-04-12T12:00:00-03:30", "2026-04-13T05:30:00+14:00",
			"2026-04-12T01:30:00-14:00", "20260412T153000Z", "20260412T1730+0200", "2026-04-12T15:30:00.0009Z",
			" 2026-04-12T15:30:00Z", "2026-04-12T15:30:00Z\n", "\u00a02026-04-12T17:30:00+02:00 "))
		verify(t, n, []row{
			{"2026-12-20 15:30:00.123+01", "2026-12-20T14:30:00.123Z", ""},
			{"2026-04-12T15:30:00.5Z", "2026-04-12T15:30:00.500Z", ""},
			{"2026-04-12T15:30:00,25Z", "2026-04-12T15:30:00.250Z", "date-comma"},
			{"2026-12-31T23:59:59.999999999999Z", "2026-12-31T23:59:59.999Z", ""},
			{"2026-12-31T24:00:00Z", "2027-01-01T00:00:00.000Z", ""},
			{"2026-01-01T00:30:00+01:00", "2025-12-31T23:30:00.000Z", ""},
			{"2024-02-29T00:00:00Z", "2024-02-29T00:00:00.000Z", ""},
		})
	}
	verify(t, &Normalizer{Type: Date}, all("2026-04-12", "",
		"2026-04-12", " 2026-04-12 ", "2026-04-12T15:30:00.000Z", "2026-04-12 15:30", "20260412T153000Z",
		"2026-04-12T24:00", "2026-W15-7", "2026W157", "2026-102", "2026-102T10:00+02:00"))
	verify(t, &Normalizer{Type: Date}, all("2026-04-12", "date-zone-dependent",
		"2026-04-12T00:30:00+14:00", "2026-04-12T23:30:00-11:00", "2026-04-12T00:00+02:00", "2026-04-12T22:00Z", "2026-04-12T24:00Z"))
}

func TestOtherSpellings(t *testing.T) {
	days := []string{
		"12.04.2026", "12.4.2026", "12.04.26", "12. 4. 2026", "So, 12.04.2026", "So., 12.04.2026", "2026/04/12", "2026.04.12", "2026-4-12",
		"12 April 2026", "12 Apr 2026", "12-Apr-2026", "12-APR-26", "April 12, 2026", "Apr. 12, 2026", "April 12th, 2026", "Sunday, April 12, 2026",
		"12. April 2026", "12. Apr. 2026", "Sonntag, 12. April 2026", "12 avril 2026", "dim. 12 avr. 2026", "domenica 12 aprile 2026", "12\u00a0April\u00a02026",
	}
	// day_first has no say over any of these.
	for _, dayFirst := range []*bool{nil, new(true), new(false)} {
		verify(t, &Normalizer{Type: Date, DayFirst: dayFirst}, all("2026-04-12", "date-not-iso", days...))
	}
	verify(t, &Normalizer{Type: Datetime}, all("2026-04-12T00:00:00.000Z", "datetime-no-zone datetime-not-iso", days...))
	verify(t, &Normalizer{Type: Date}, []row{
		{"01.02.00", "2000-02-01", "date-not-iso"},
		{"01.02.68", "2068-02-01", "date-not-iso"},
		{"01.02.69", "1969-02-01", "date-not-iso"},
		{"29.02.2024", "2024-02-29", "date-not-iso"},
		{"1er août 2026", "2026-08-01", "date-not-iso"},
		{"3. Ma\u0308rz 2026", "2026-03-03", "date-not-iso"},
		{"3 DÉC. 2026", "2026-12-03", "date-not-iso"},
		{"Mar 14 2026", "2026-03-14", "date-not-iso"},
		{"mar. 14 avril 2026", "2026-04-14", "date-not-iso"},
		{"mar 10 mar 2026", "2026-03-10", "date-not-iso"},
	})
	verify(t, &Normalizer{Type: Datetime}, all("2026-04-12T15:30:00.000Z", "datetime-no-zone datetime-not-iso",
		"12.04.2026 15:30", "12.04.2026, 15:30:00", "12. April 2026 um 15:30 Uhr", "April 12, 2026 3:30 PM", "Sun Apr 12 15:30:00 2026"))
	verify(t, &Normalizer{Type: Datetime, Zone: newYork}, all("2026-04-12T15:30:00.000Z", "datetime-not-iso",
		"Sun, 12 Apr 2026 15:30:00 GMT", "Sun, 12 Apr 2026 17:30:00 +0200", "12 Apr 2026 17:30 +0200 (CEST)", "12 Apr 26 15:30 UT",
		"12.04.2026 15:30 UTC", "12.04.2026 16:30 CET", "12.04.2026 17:30 CEST", "12.04.2026 16:30 MEZ", "12.04.2026 17:30 Uhr MESZ",
		"12 Apr 2026 10:30 EST", "12 Apr 2026 11:30 EDT", "12 Apr 2026 09:30 CST", "12 Apr 2026 10:30 CDT", "12 Apr 2026 08:30 MST",
		"12 Apr 2026 09:30 MDT", "12 Apr 2026 07:30 PST", "12 Apr 2026 8:30 am PDT", "12.04.2026 17:30 GMT+2", "12 Apr 2026 10:30-0500",
		"12 Apr 2026 10:30:00-05:00", "12 Apr 2026 10:30 AM -05:00", "12 Apr 2026 10:30 GMT-5",
		"2026-04-12 17:30:00 +02:00", "2026-04-12 17:30:00 +0200 CEST", "2026-04-12 15:30:00 UTC", "13 Apr 2026 12:30 am +0900",
		"Sun Apr 12 2026 17:30:00 GMT+0200 (Central European Summer Time)"))
}

func TestYearLastNeedsAnOrder(t *testing.T) {
	const ambiguous, invalid = "date-ambiguous", "date-invalid"
	for _, c := range []struct{ in, unset, dayFirst, monthFirst string }{
		{"04/12/2026", ambiguous, "2026-12-04", "2026-04-12"},
		{"4-12-2026", ambiguous, "2026-12-04", "2026-04-12"},
		{"04/12/26 15:30", ambiguous, "2026-12-04", "2026-04-12"},
		{"04/04/2026", "2026-04-04", "2026-04-04", "2026-04-04"},
		{"13/04/2026", "2026-04-13", "2026-04-13", invalid},
		{"04-13-2026", "2026-04-13", invalid, "2026-04-13"},
		{"13/13/2026", invalid, invalid, invalid},
		{"02/30/2026", invalid, invalid, invalid},
		{"00/04/2026", invalid, invalid, invalid},
	} {
		for dayFirst, want := range map[*bool]string{nil: c.unset, new(true): c.dayFirst, new(false): c.monthFirst} {
			r := row{c.in, want, "date-not-iso"}
			if want == ambiguous || want == invalid {
				r = row{c.in, unreadable, want}
			}
			verify(t, &Normalizer{Type: Date, DayFirst: dayFirst}, []row{r})
		}
	}
}

var invalidDates = []string{
	// No such day or time.
	"2026-02-30", "2026-02-29", "1900-02-29", "2026-04-31", "2026-13-01", "2026-00-10", "2026-04-00", "0000-00-00", "0000-01-01",
	"31.04.2026", "04.13.2026", "30 Feb 2026", "01.01.0000", "Monday, 12 April 2026",
	"2026-04-12T25:00:00Z", "2026-04-12T24:00:01Z", "2026-04-12T15:60:00Z", "2026-06-30T23:59:60Z", "12.04.2026 15:30 pm",
	"2026-04-12T15:30:00+14:01", "2026-04-12T15:30:00-15:00", "2026-04-12T15:30:00+02:60",
	// dateparse would invent the rest.
	"2026-04", "April 2026", "12 April", "12.04.", "04/2026", "Apr 12 15:30", "15:30", "2027-W53-1", "2026-W00-1", "2026-366", "2026-04-12 10:00 Europe/Atlantis",
	// Words and junk.
	"now", "tomorrow", "TBD", "-", "true", "NaN", "0x10", "1 776 007 800", "١٢.٠٤.٢٠٢٦", "12 Foo 2026", "12026-04-12", "12.04/2026",
	"2026-04-12 junk", "2026-04-12x", "2026-04-12T", "2026-04-12T15:30:00Zjunk", "2026-04-12T15:30:00.Z", "2026-04-12T15:30:00+2",
	"12.04.2026 abgesagt", "ab 12.04.2026", "12.04.2026 5", "12.04.2026 um", "12 April 2026 (tbc)", "12.04.2026" + strings.Repeat(" x", 60),
	"12 Apr 2026 15:30 IST", "12 Apr 2026 15:30 +0100 CEST", "12 Apr 2026 15:30 CET CEST",
	// Ranges, of which the end must not become an offset.
	"12.-14.04.2026", "12.04.2026 - 14.04.2026", "2026-04-12/2026-04-14", "12.04.2026 10:00-12:00", "12.04.2026 10:00 - 12:00",
	"12.04.2026 10:00-12", "12.04.2026 10:00-12 Uhr", "12.04.2026 10:00 -12:00 Uhr", "April 12, 2026 9:00-11 am", "April 12, 2026 9:00 -11:00 am",
	"April 12, 2026 9:00am-11:00am", "April 12, 2026 9:00am-11:00", "12.04.2026 10:00 Uhr-12:00",
}

func TestInvalidDates(t *testing.T) {
	for _, kind := range []Type{Date, Datetime} {
		verify(t, &Normalizer{Type: kind}, all(unreadable, "date-invalid", invalidDates...))
		checkJSON(t, &Normalizer{Type: kind}, all("", "date-invalid", "true", "false"))
	}
}

func TestDatetimeWithoutZone(t *testing.T) {
	const warns = "datetime-no-zone"
	verify(t, &Normalizer{Type: Datetime}, []row{
		{"2026-04-12T15:30:00", "2026-04-12T15:30:00.000Z", warns},
		{"2026-04-12", "2026-04-12T00:00:00.000Z", warns},
		{"2026-03-29 02:30", "2026-03-29T02:30:00.000Z", warns},
	})
	verify(t, &Normalizer{Type: Datetime, Zone: zurich}, []row{
		{"2026-04-12T15:30:00", "2026-04-12T13:30:00.000Z", warns},
		{"2026-01-12 15:30", "2026-01-12T14:30:00.000Z", warns},
		{"2026-04-12", "2026-04-11T22:00:00.000Z", warns},
		{"2026-03-29T01:59:59", "2026-03-29T00:59:59.000Z", warns},
		{"2026-03-29T02:00:00", unreadable, "date-ambiguous " + warns},
		{"2026-03-29T02:59:59", unreadable, "date-ambiguous " + warns},
		{"2026-03-29T03:00:00", "2026-03-29T01:00:00.000Z", warns},
		{"2026-10-25T01:59:59", "2026-10-24T23:59:59.000Z", warns},
		{"2026-10-25T02:00:00", unreadable, "date-ambiguous " + warns},
		{"25.10.2026 02:59", unreadable, "date-ambiguous " + warns + " datetime-not-iso"},
		{"2026-10-25T03:00:00", "2026-10-25T02:00:00.000Z", warns},
		{"2026-10-25T02:30:00+01:00", "2026-10-25T01:30:00.000Z", ""},
	})
	verify(t, &Normalizer{Type: Datetime, Zone: newYork}, []row{
		{"2026-03-08T02:30", unreadable, "date-ambiguous " + warns},
		{"2026-11-01T01:30", unreadable, "date-ambiguous " + warns},
		{"2026-11-01T02:30", "2026-11-01T07:30:00.000Z", warns},
	})
}

func TestDayOfAnInstant(t *testing.T) {
	verify(t, &Normalizer{Type: Date, Zone: zurich}, []row{
		{"2026-04-11T22:00:00.000Z", "2026-04-12", "date-shifted"},
		{"2026-04-11T21:59:59Z", "2026-04-11", ""},
		{"2026-04-12T00:30:00+09:00", "2026-04-11", "date-shifted"},
		{"2026-04-12T00:00:00+02:00", "2026-04-12", ""},
		{"2026-04-12T24:00:00+02:00", "2026-04-13", "date-shifted"},
		{"2026-04-12T24:00:00+03:00", "2026-04-12", ""},
		{"11 Apr 2026 23:00 GMT", "2026-04-12", "date-not-iso date-shifted"},
		{"2026-04-11T23:30:00", "2026-04-11", ""},
		{"2026-03-29T02:30:00", "2026-03-29", ""},
		{"1776036600", "2026-04-13", ""},
	})
	verify(t, &Normalizer{Type: Date, Zone: newYork}, []row{
		{"2026-04-12", "2026-04-12", ""},
		{"20260412", "2026-04-12", "timestamp-suspect"},
		{"2026-04-12T00:00:00Z", "2026-04-11", "date-shifted"},
	})
}

func TestPlaceholders(t *testing.T) {
	verify(t, &Normalizer{Type: Date}, []row{
		{"0", "1970-01-01", "date-placeholder"},
		{"0001-01-01", "0001-01-01", "date-placeholder"},
		{"9999-12-31", "9999-12-31", "date-placeholder"},
		{"31.12.9999", "9999-12-31", "date-not-iso date-placeholder"},
		{"1970-01-01", "1970-01-01", ""},
		{"0002-01-01", "0002-01-01", ""},
		{"9998-12-31", "9998-12-31", ""},
	})
	verify(t, &Normalizer{Type: Datetime}, []row{
		{"0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000Z", "date-placeholder"},
		{"9999-12-31T23:59:59.9999999Z", "9999-12-31T23:59:59.999Z", "date-placeholder"},
		{"9999-12-31T23:59:59-05:00", unreadable, "date-invalid"},
	})
}

func TestDateProblemsSayWhyAndWhatToSend(t *testing.T) {
	for _, c := range []struct {
		kind             Type
		in, detail, send string
	}{
		{Date, "2026-02-30", "February 2026 has 28 days", ""},
		{Date, "30.02.24", "February '24 has 29 days", ""},
		{Date, "31.04.99", "April '99 has 30 days", ""},
		{Date, "TBD", "not a date", ""},
		{Date, "12.04.2026 abgesagt", `"abgesagt" is no part of a date`, ""},
		{Date, "Mo, 12.04.2026", "2026-04-12 is a Sunday", ""},
		{Date, "04/12/2026", "2026-12-04 or 2026-04-12", ""},
		{Date, "12.04.2026", "another spelling", "2026-04-12"},
		{Date, "12.04.26", "another spelling", ""},
		{Date, "04/12/26", "4 Dec 26 or 12 Apr 26", ""},
		{Date, "46135", "looks like a spreadsheet's number for a day", "2026-04-23"},
		{Date, "17.03", "looks like a day and a month without a year, or a time of day", ""},
		{Date, "19.30", "looks like a time of day, without a date", ""},
		{Date, "202703", "looks like a year and a month, without a day", ""},
		{Date, "01022027", "looks like DDMMYYYY or MMDDYYYY", ""},
		{Date, "20270317083500", "looks like YYYYMMDDhhmmss", "2027-03-17"},
		{Date, "20260412", "looks like YYYYMMDD", "2026-04-12"},
		{Datetime, "1776007800000", "looks like milliseconds", "2026-04-12T15:30:00.000Z"},
		{Datetime, "12.04.2026 17:30", "not ISO 8601", "2026-04-12T15:30:00.000Z"},
		{Datetime, "2026-04-12 17:30", "read in Europe/Zurich", "2026-04-12T15:30:00.000Z"},
		{Datetime, "2026-03-29 02:30", "daylight saving skips this time in Europe/Zurich", ""},
		{Datetime, "2026-10-25 02:30", "daylight saving repeats this time in Europe/Zurich", ""},
	} {
		p := firstProblem(t, &Normalizer{Type: c.kind, Zone: zurich}, c.in)
		assert.Equal(t, c.detail, p.Detail.In(validate.English), c.in)
		assert.Equal(t, c.send, p.Send, c.in)
	}
}

func TestNoAdviceMakesUpAnInstant(t *testing.T) {
	for _, text := range []string{"2027-07-01T00:30:00", "2027-07-01", "01.07.2027 00:30", "20270701", "46135.5", "1753-01-01 00:00"} {
		_, problems := (&Normalizer{Type: Datetime}).Append(nil, jsonx.Quote(text))
		require.NotEmpty(t, problems, text)
		for _, p := range problems {
			assert.Empty(t, p.Send, text)
			assert.NotRegexp(t, `\dZ`, p.Detail.In(validate.English)+p.Detail.In(validate.German), text)
		}
	}
}

func TestOtherSystemsSpellings(t *testing.T) {
	verify(t, &Normalizer{Type: Datetime, Zone: newYork}, all("2027-01-15T08:00:00.000Z", "datetime-not-iso",
		"/Date(1800000000000)/", "/Date(1800000000000+0100)/", "2027-01-15 09:00:00 Europe/Zurich", "2027-01-15T09:00[Europe/Zurich]",
		"2027-01-15T09:00+01:00[Europe/Zurich]", "2027-01-15T08:00Z[UTC]", "15.01.2027 9 Uhr (Europe/Zurich)", "2027-01-15-08:00"))
	verify(t, &Normalizer{Type: Datetime, Zone: zurich}, all("2027-01-15T08:30:00.000Z", "datetime-no-zone datetime-not-iso",
		"2027-01-15-09.30.00", "2027-01-15-09.30.00.000000", "15.01.2027, 9.30 Uhr", "15. Januar 2027 um 09.30 Uhr"))
	verify(t, &Normalizer{Type: Datetime}, []row{
		{"2027-10-31 02:30 Europe/Zurich", unreadable, "date-ambiguous"},
		{"15.01.2027 19.30-21.00 Uhr", unreadable, "date-invalid"},
		{"0001-01-01T00:00:00+01:00", unreadable, "date-invalid"},
	})
	verify(t, &Normalizer{Type: Date, Zone: newYork}, all("2027-04-22", "date-not-iso", "2027-04-22+02:00", "2027-04-22Z"))
}

func TestTheFirstDaysOfOtherSystemsArePlaceholders(t *testing.T) {
	for _, text := range []string{"1753-01-01T00:00Z", "1899-12-30T19:30Z", "1900-01-01T00:00Z", "1970-01-01T01:00+01:00", "9999-12-31T00:00Z"} {
		_, codes := read(t, &Normalizer{Type: Datetime}, text)
		assert.Equal(t, "date-placeholder", codes, text)
	}
	verify(t, &Normalizer{Type: Date}, []row{{"1970-01-01", "1970-01-01", ""}, {"1900-01-02", "1900-01-02", ""}})
}
