package config

import (
	"os"
	"regexp"
	"strings"

	"github.com/flyo-import/flyo-import/internal/httpx"
)

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// expand fills in ${NAME}. $${NAME} stays, less one $.
func (r *reader) expand(n *node, show func(value string) string) string {
	if n.empty() {
		return ""
	}
	if n.kind != scalarNode {
		r.fail(n, "expected a single value")
		return ""
	}
	var out strings.Builder
	end := 0
	for _, at := range variable.FindAllStringSubmatchIndex(n.text, -1) {
		out.WriteString(n.text[end:at[0]])
		end = at[1]
		if isEscaped := n.text[at[0]+1] == '$'; isEscaped {
			out.WriteString(n.text[at[0]+1 : end])
			continue
		}
		name := n.text[at[2]:at[3]]
		value, set := os.LookupEnv(name)
		if !set {
			n.hasUnset = true
			r.unset = append(r.unset, mistakeAt(n, "the environment variable "+name+" is not set"))
		}
		out.WriteString(show(fitURL(out.String(), value, n.text[end:])))
	}
	return out.String() + n.text[end:]
}

var (
	inQueryValue = regexp.MustCompile(`\?(.*&)?[^&=]*=[^&]*$`)
	// Every % in it starts an escape, and there is one.
	percentEncoded = regexp.MustCompile(`^[^%]*(%[0-9A-Fa-f]{2}[^%]*)+$`)

	endsQueryValue = strings.NewReplacer("&", "%26", "#", "%23")
	endsPassword   = strings.NewReplacer("/", "%2F", "?", "%3F", "#", "%23", "@", "%40")
)

// fitURL encodes a variable that stands in a URL's query value or password, so that the server gets its value.
func fitURL(before, value, after string) string {
	if !strings.Contains(before, "://") {
		return value
	}
	addsParameters := strings.HasPrefix(value, "&") && !strings.HasSuffix(before, "=") // as in ?a=1${MORE}
	isQueryValue := inQueryValue.MatchString(before) && !addsParameters
	isPassword := strings.HasPrefix(after, "@") && strings.Count(before, "/") == 2
	switch {
	case isQueryValue && percentEncoded.MatchString(value):
		return endsQueryValue.Replace(value)
	case isQueryValue:
		return httpx.Escape(strings.TrimSpace(value)) // a secret from a file often ends in a line break
	case isPassword:
		return endsPassword.Replace(value)
	}
	return value
}
