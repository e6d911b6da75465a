package config

import (
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// By default a feed is stale once it has missed so many imports in a row.
const missedImports = 3

// staleAfter returns 0 for a feed that never goes stale.
func (r *reader) staleAfter(root *node) time.Duration {
	n := root.get("stale_after")
	if n.empty() {
		return r.defaultStaleAfter(root.get("schedule"))
	}
	limit, isValid := parseSpan(r.text(n))
	if !isValid {
		r.fail(n, fmt.Sprintf("expected a duration such as 90m, 12h or 2d, not %q", r.text(n)))
	}
	return limit
}

func (r *reader) defaultStaleAfter(n *node) time.Duration {
	text := strings.TrimSpace(r.text(n))
	if !n.isKnown() { // the cron parser panics on some lines that reader.schedule refuses
		return 0
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return 0
	}
	return missedImports * longestGap(schedule)
}

// longestGap returns the most time that passes between two imports. It ignores the changes of the clocks.
func longestGap(schedule cron.Schedule) time.Duration {
	if every, isConstant := schedule.(cron.ConstantDelaySchedule); isConstant {
		return every.Delay
	}
	spec, isSpec := schedule.(*cron.SpecSchedule)
	if !isSpec {
		return 0
	}
	var longest time.Duration
	times := timesOfDay(spec)
	for i := 1; i < len(times); i++ {
		longest = max(longest, times[i]-times[i-1])
	}
	busy := times[len(times)-1] - times[0]
	return max(longest, longestGapOfDays(*spec)-busy)
}

func timesOfDay(spec *cron.SpecSchedule) (times []time.Duration) {
	const minutesOfHour = 1<<60 - 1
	for hour := range 24 {
		if spec.Hour&(1<<hour) == 0 {
			continue
		}
		for minutes := spec.Minute & minutesOfHour; minutes != 0; minutes &= minutes - 1 {
			times = append(times, time.Duration(60*hour+bits.TrailingZeros64(minutes))*time.Minute)
		}
	}
	return times
}

func longestGapOfDays(midnights cron.SpecSchedule) (longest time.Duration) {
	const day, daysToTry = 24 * time.Hour, 400 // over a year of them, even if each day is one
	midnights.Hour, midnights.Minute, midnights.Location = 1, 1, time.UTC
	last := midnights.Next(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC))
	for range daysToTry {
		next := midnights.Next(last.Add(day - time.Second))
		if last.IsZero() || next.IsZero() {
			break
		}
		longest = max(longest, next.Sub(last))
		last = next
	}
	return longest
}

// tokens returns those that open the served feed.
func (r *reader) tokens(n *node) (tokens []string) {
	elements := n.elements()
	for i, token := range r.list(n) {
		token = strings.TrimSpace(token) // a secret from a file often ends in a line break
		if token == "" && elements[i].isKnown() {
			r.fail(n, "a token is empty, and so would let anyone in")
		}
		tokens = append(tokens, token)
	}
	r.secrets = append(r.secrets, tokens...)
	return tokens
}
