package report

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *struct{}     `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// renderJUnit fails exactly the findings that fail the run, so CI and the exit
// code agree. A failed clause has no case of its own: its findings stand for it.
func renderJUnit(out *bytes.Buffer, v view) error {
	suite := junitSuite{Name: Printable(cmp.Or(v.Feed, "flyo-import")), Output: Printable(v.verdict())}
	for _, verdict := range v.Contract {
		c := junitCase{Name: string(verdict.Clause), Class: suite.Name + ".contract"}
		if verdict.Status == validate.NotChecked {
			c.Skipped = &struct{}{}
			suite.Skipped++
		}
		if verdict.Status != validate.Fail {
			suite.Cases = append(suite.Cases, c)
		}
	}
	for _, f := range v.Findings {
		c := junitCase{Name: Printable(strings.TrimSpace(f.Code + " " + f.Field)), Class: suite.Name + ".findings"}
		message, text := Printable(f.Message)+", "+v.count(f), strings.Join(v.plain(f), "\n")
		if f.Reaches(v.FailOn) {
			c.Failure = &junitFailure{Message: message, Type: string(f.Severity), Text: text}
			suite.Failures++
		} else {
			c.Output = v.severity(f) + ": " + message + "\n" + text
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)

	out.WriteString(xml.Header)
	enc := xml.NewEncoder(out)
	enc.Indent("", "  ")
	err := enc.Encode(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite})
	out.WriteByte('\n')
	return err
}
