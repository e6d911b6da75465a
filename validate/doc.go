// Package validate holds the rule catalogue and what breaking a rule produces.
//
// A check returns a [Problem]. A [Collector] weighs problems by the configured
// severities and groups them into the findings of a report. Bad data is always
// a value here, never a Go error.
package validate
