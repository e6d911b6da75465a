package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Lang is a language of messages. The zero value reads as English.
type Lang string

// The languages that every [Text] comes in.
const (
	English Lang = "en"
	German  Lang = "de"
)

// A Text is one phrase in every language. It is filled in only when it is
// shown, since most problems are just counted.
//
// {1} stands for the first argument. {1:} groups its digits, and {1:row|rows}
// also adds the singular or the plural.
type Text struct {
	EN, DE string
	args   []string
}

// With returns the phrase with its arguments.
func (t Text) With(args ...string) Text {
	t.args = args
	return t
}

var placeholder = regexp.MustCompile(`\{(\d)(:[^}]*)?\}`)

// In returns the phrase in one language.
func (t Text) In(lang Lang) string {
	phrase, thousands := t.EN, ","
	if lang == German {
		phrase, thousands = t.DE, "’"
	}
	if len(t.args) == 0 {
		return phrase
	}
	return placeholder.ReplaceAllStringFunc(phrase, func(m string) string {
		if int(m[1]-'1') >= len(t.args) {
			return m
		}
		arg := t.args[m[1]-'1']
		nouns, isCount := strings.CutPrefix(m[2:len(m)-1], ":")
		n, err := strconv.ParseInt(arg, 10, 64)
		if !isCount || err != nil {
			return arg
		}
		one, many, _ := strings.Cut(nouns, "|")
		if n == 1 {
			many = one
		}
		return strings.TrimSpace(strings.ReplaceAll(humanize.Comma(n), ",", thousands) + " " + many)
	})
}

// Edit returns the phrase with its arguments passed through a function.
func (t Text) Edit(edit func(argument string) string) Text {
	t.args = slices.Clone(t.args)
	for i, arg := range t.args {
		t.args[i] = edit(arg)
	}
	return t
}
