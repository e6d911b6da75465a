package normalize

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const storedDatetime = "2006-01-02T15:04:05.000Z"

var monthNames = [][]string{
	strings.Fields("January February March April May June July August September October November December"),
	strings.Fields("Januar Februar März April Mai Juni Juli August September Oktober November Dezember"),
	strings.Fields("Jan. Feb. Mrz. Apr. Mai Jun. Jul. Aug. Sept. Okt. Nov. Dez."),
	strings.Fields("janvier février mars avril mai juin juillet août septembre octobre novembre décembre"),
	strings.Fields("janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."),
	strings.Fields("gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre"),
	strings.Fields("gen feb mar apr mag giu lug ago set ott nov dic"),
}

func TestAnyInstantInAnySpellingComesBack(t *testing.T) {
	n := &Normalizer{Type: Datetime, Zone: zurich, DayFirst: new(true)}
	rapid.Check(t, func(t *rapid.T) {
		day := time.Date(rapid.IntRange(1000, 5000).Draw(t, "year"), 1, rapid.IntRange(1, 366).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		if slices.Contains([]int{1752, 1753, 1899, 1900, 1970}, day.Year()) {
			t.Skip("it may be a placeholder")
		}
		instant := day.Add(time.Duration(rapid.IntRange(0, 86_399_999).Draw(t, "millisecond")) * time.Millisecond)
		local := instant.In(time.FixedZone("", 900*rapid.IntRange(-56, 56).Draw(t, "quarters east")))
		month := rapid.SampledFrom(monthNames).Draw(t, "language")[local.Month()-1]
		expect := func(text string, precision time.Duration, wantCodes string) {
			stored, codes := read(t, n, text)
			require.Equal(t, row{text, instant.Truncate(precision).Format(storedDatetime), wantCodes}, row{text, stored, codes})
		}

		expect(local.Format(time.RFC3339Nano), time.Millisecond, "")
		expect(local.Format("2006-01-02 15:04:05.000000Z0700"), time.Millisecond, "")
		expect(local.Format("2006-01-02T15:04-07:00"), time.Minute, "")
		expect(local.Format("20060102T150405Z0700"), time.Second, "")
		if instant.Year() < 1967 || instant.Year() > 1972 { // the seconds between are more likely something else
			expect(strconv.FormatInt(instant.UnixMilli(), 10)+"e-3", time.Millisecond, "")
			expect(strconv.FormatInt(instant.Unix(), 10), time.Second, "")
		}
		for _, layout := range []string{
			time.RFC1123Z, time.RubyDate, "02.01.2006 15:04:05 -07:00", "2. 1. 2006, 15:04:05 -0700", "2/1/2006 15:04:05 -0700",
			"2006/01/02 15:04:05 -0700", "Monday, January 2, 2006 3:04:05 PM -0700",
		} {
			expect(local.Format(layout), time.Second, "datetime-not-iso")
		}
		expect(fmt.Sprint(local.Day(), " ", month, local.Format(" 2006 15:04 -0700")), time.Minute, "datetime-not-iso")
		expect(instant.In(time.FixedZone("MESZ", 7200)).Format("2.1.2006 15:04 MST"), time.Minute, "datetime-not-iso")
	})
}

// FuzzDate holds the guard to what can be known without a second date parser.
func FuzzDate(f *testing.F) {
	for _, seed := range append([]string{
		"2026-04-12", "2026-12-20 15:30:00.123+01", "20260412T153000Z", "1776007800.5", "-1e3", "12.04.26", "13/04/2026", "2026/4/12",
		"Sun, 12 Apr 2026 17:30:00 +0200 (CEST)", "mar. 14 avril 2026 à 15:30", "April 12th, 2026 3:30 pm GMT+2",
	}, invalidDates...) {
		f.Add(seed)
	}
	numbers := regexp.MustCompile(`\d+`)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || Blank([]byte(text)) {
			t.Skip("not a value")
		}
		instant, codes := read(t, &Normalizer{Type: Datetime, Zone: zurich}, text)
		isRefused := strings.Contains(codes, "date-invalid") || strings.Contains(codes, "date-ambiguous") || codes == "timestamp-suspect" && instant == unreadable
		require.Equal(t, instant == unreadable, isRefused, codes)
		if instant != unreadable {
			got, err := time.Parse(storedDatetime, instant)
			require.NoError(t, err)
			if want, err := time.Parse(time.RFC3339, text); err == nil {
				require.True(t, got.Equal(want.Truncate(time.Millisecond)), "%s is not %s", got, want)
			}
		}

		stored, codes := read(t, &Normalizer{Type: Date}, text)
		if stored == unreadable {
			require.Equal(t, unreadable, instant)
			return
		}
		day, err := time.Parse(time.DateOnly, stored)
		require.NoError(t, err)
		if !strings.Contains(codes, "date-not-iso") {
			return
		}
		// Nothing is invented: the day and the year, and the month unless it is a word, are each a number of the text.
		written := map[int]int{}
		for _, digits := range numbers.FindAllString(text, -1) {
			value, _ := strconv.Atoi(digits)
			written[value]++
		}
		require.Positive(t, written[day.Day()], "day of %s", stored)
		written[day.Day()]--
		if written[day.Year()] == 0 {
			require.True(t, written[day.Year()%100] > 0 && 1969 <= day.Year() && day.Year() <= 2068, "year of %s", stored)
		}
		if strings.ToLower(text) == strings.ToUpper(text) {
			require.Positive(t, written[int(day.Month())], "month of %s", stored)
		}
	})
}
