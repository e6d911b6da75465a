package envelope

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// Some APIs fill their error key with a word that says that there is none.
var allIsWell = regexp.MustCompile(`(?i)^(ok|none|no errors?|success|null)\.?$`)

// readErrors reads the keys of an object that encloses the rows.
func (f *Facts) readErrors(members []member) {
	var verdict, errors, message string
	for _, m := range members {
		if !errorName.MatchString(m.folded) {
			m.value = ElementText(m.value)
		}
		text := textOf(m.value)
		code, _ := wholeNumber(m.value)
		switch {
		case successName.MatchString(m.folded) && (text == "false" || text == "0"),
			statusName.MatchString(m.folded) && failedWord.MatchString(text),
			m.folded == "error" && text == "true":
			verdict = m.path + ": " + text
		case codeName.MatchString(m.folded) && 400 <= code && code < 600:
			errors = cmp.Or(errors, m.path+": "+text)
		case errorName.MatchString(m.folded) && isError(m.value):
			errors = messageIn(m.value)
		case messageName.MatchString(m.folded) && m.value[0] == '"':
			message = cmp.Or(message, text)
		}
	}
	if errors != "" && message != "" && errors != message {
		errors += ", " + message
	}
	f.Errors = cmp.Or(f.Errors, errors)
	if verdict != "" {
		f.Failure = cmp.Or(f.Failure, errors, message, verdict)
	}
}

func isError(value []byte) bool {
	return isFilled(value) && !allIsWell.MatchString(messageIn(value))
}

// messageIn returns the words of an error, which may be text, an object or a list of either.
func messageIn(value []byte) string {
	if jsonx.IsArray(value) {
		return messageIn(jsonx.At(value, "0"))
	}
	if text := ElementText(value); isFilled(text) {
		value = text
	}
	members := membersOf(value, "")
	i := slices.IndexFunc(members, func(m member) bool { return messageName.MatchString(m.folded) && isFilled(m.value) })
	switch {
	case i >= 0:
		return messageIn(members[i].value)
	case jsonx.IsObject(value):
		return string(jsonx.Rewrite(value, func(text string) string { return text }))
	}
	return textOf(value)
}

// Message returns the text that an object has under a key such as "message", or nothing.
func Message(body []byte) string {
	for _, m := range membersOf(body, "") {
		text := ElementText(m.value)
		if (m.folded == "message" || m.folded == "msg" || m.folded == "detail") && text[0] == '"' {
			return textOf(text)
		}
	}
	return ""
}

// NamesOtherCause reports whether the body of a refusal speaks of something else than a page past the end.
func NamesOtherCause(body []byte) bool {
	isPage := bytes.HasPrefix(jsonx.TrimLeft(body), []byte("<")) // a site's error page has all sorts of words
	return !isPage && otherRefusal.Match(body)
}
