package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// A Schedule returns the first time to import after a given one. Every process gets the same times.
type Schedule func(after time.Time) time.Time

const wholeDay = 24 * time.Hour

func (r *reader) schedule(root *node) Schedule {
	n := root.get("schedule")
	text := strings.TrimSpace(r.text(n))
	if text == "" {
		return nil
	}
	if root.get("source").empty() && root.knows("source") {
		r.add(n, "there is no source to import")
	}
	if strings.Contains(text, "TZ=") {
		r.fail(n, "name the zone under timezone")
		return nil
	}
	parsed, err := cron.ParseStandard(withSundayAsZero(text))
	if err != nil {
		r.fail(n, fmt.Sprintf(`expected five cron fields such as "15 6 * * *", or "@every 15m", not %q`, text))
		return nil
	}
	zone := cmp.Or(r.zone(root.get("timezone")), time.UTC)
	if spec, isCron := parsed.(*cron.SpecSchedule); isCron {
		if spec.Next(time.Now()).IsZero() {
			r.fail(n, fmt.Sprintf("%q never comes: none of its months has that day", text))
			return nil
		}
		return cronSchedule(spec, zone)
	}
	if written, _ := time.ParseDuration(strings.TrimPrefix(text, "@every ")); written <= 0 {
		r.fail(n, fmt.Sprintf("%q would import without a pause; the interval must be over zero", text))
		return nil
	}
	every, _ := parsed.(cron.ConstantDelaySchedule)
	next := func(after time.Time) time.Time { return after.Truncate(every.Delay).Add(every.Delay) }
	if every.Delay%wholeDay == 0 {
		return byTheClock(next, zone)
	}
	return next
}

// cronSchedule lets a schedule for every hour go on through the hour that the clocks repeat.
func cronSchedule(spec *cron.SpecSchedule, zone *time.Location) Schedule {
	const everyHour = 1<<24 - 1
	if spec.Hour&everyHour == everyHour {
		return func(after time.Time) time.Time { return spec.Next(after.In(zone)) }
	}
	return byTheClock(spec.Next, zone)
}

// byTheClock applies a schedule in UTC to what the zone's clocks show. A time that
// they show twice comes the first time, and one that they skip comes when they do so.
func byTheClock(next Schedule, zone *time.Location) Schedule {
	return func(after time.Time) time.Time {
		for shown := next(clockAt(after, zone)); !shown.IsZero(); shown = next(shown) {
			if at := whenClockReaches(shown, zone); at.After(after) {
				return at
			}
		}
		return time.Time{}
	}
}

// clockAt returns what the zone's clocks show at an instant, as a time in UTC.
func clockAt(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

func whenClockReaches(shown time.Time, zone *time.Location) time.Time {
	for from := shown.Add(-wholeDay).In(zone); ; {
		_, offset := from.Zone()
		_, change := from.ZoneBounds()
		at := shown.Add(-time.Duration(offset) * time.Second).In(zone)
		switch {
		case at.Before(from):
			return from
		case change.IsZero() || at.Before(change):
			return at
		}
		from = change
	}
}

// withSundayAsZero respells weekday 7, which every crontab takes and the parser does not.
func withSundayAsZero(text string) string {
	fields := strings.Fields(text)
	if len(fields) != 5 {
		return text
	}
	parts := strings.Split(fields[4], ",")
	for i, part := range parts {
		days, stepText, _ := strings.Cut(part, "/")
		first, isUpToSeven := strings.CutSuffix(days, "-7")
		from, fromErr := strconv.Atoi(first)
		step, stepErr := strconv.Atoi(cmp.Or(stepText, "1"))
		if fromErr != nil || stepErr != nil || step < 1 || from < 0 || from > 7 || !isUpToSeven && from != 7 {
			continue
		}
		var listed []string
		for day := from; day <= 7; day += min(step, 8) {
			listed = append(listed, strconv.Itoa(day%7))
		}
		parts[i] = strings.Join(listed, ",")
	}
	fields[4] = strings.Join(parts, ",")
	return strings.Join(fields, " ")
}
