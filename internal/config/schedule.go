package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// A Schedule returns the first time to import after a given one. Every process gets the same times.
type Schedule func(after time.Time) time.Time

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
	parsed, err := cron.ParseStandard(text)
	if err != nil || parsed.Next(time.Now()).IsZero() {
		r.fail(n, fmt.Sprintf(`expected five cron fields such as "15 6 * * *", or "@every 15m", not %q`, text))
		return nil
	}
	if every, ok := parsed.(cron.ConstantDelaySchedule); ok {
		return func(after time.Time) time.Time { return after.Truncate(every.Delay).Add(every.Delay) }
	}
	zone := cmp.Or(r.zone(root.get("timezone")), time.UTC)
	return func(after time.Time) time.Time { return parsed.Next(after.In(zone)) }
}
