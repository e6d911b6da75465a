// Package validate holds the rule catalogue and what breaking a rule produces.
//
// A check returns a [Problem]. A run weighs problems by its [Settings] and groups
// them into the findings of a report. Bad data is always a value, never a Go error.
package validate
