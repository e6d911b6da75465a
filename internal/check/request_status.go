package check

import (
	"html"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	gotStatus    = validate.Text{EN: "status {1}", DE: "Status {1}"}
	gotChallenge = validate.Text{
		EN: "status {1}, a bot challenge from Cloudflare (cf-mitigated)",
		DE: "Status {1}, eine Bot-Prüfung von Cloudflare (cf-mitigated)",
	}
	fixChallenge = validate.Text{
		EN: "exempt this URL from the bot challenge, which no importer can pass",
		DE: "diese URL von der Bot-Prüfung ausnehmen, die kein Importer bestehen kann",
	}
	fixAccess = validate.Text{
		EN: "open this URL to the importer, or say which credentials it needs",
		DE: "diese URL für den Importer öffnen oder mitteilen, welche Zugangsdaten sie braucht",
	}
	checkCredentials = validate.Text{
		EN: "add or check the credentials in -H, source.headers or source.auth; they go only to the origin that they were given for",
		DE: "Zugangsdaten in -H, source.headers oder source.auth angeben oder prüfen; sie gehen nur an den Origin, für den sie gelten",
	}
	fixRateLimit = validate.Text{
		EN: "raise the rate limit, so that one client can read all pages in a row",
		DE: "das Ratenlimit erhöhen, damit ein Client alle Seiten nacheinander lesen kann",
	}
	slowDown = validate.Text{
		EN: "try again later, and set source.rate to what the provider allows",
		DE: "später erneut versuchen und source.rate auf das setzen, was der Anbieter erlaubt",
	}
)

func badStatus(rule *validate.Rule, failure *httpx.Error) validate.Problem {
	status := strings.TrimSpace(strconv.Itoa(failure.Status) + " " + http.StatusText(failure.Status))
	if failure.BotChallenge {
		return rule.Because(gotChallenge, status).FixedBy(fixChallenge)
	}
	if wait := failure.RetryAfter; wait != nil && rule == requestFailed && *wait > 0 {
		status += ", Retry-After: " + strconv.Itoa(int(wait.Round(time.Second).Seconds())) + " (" + wait.Round(time.Second).String() + ")"
	}
	limited := failure.Status == http.StatusTooManyRequests
	refused := failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden
	switch {
	case rule == fileUnreachable && limited:
		return fileUnverified.Because(gotStatus, status)
	case rule != requestFailed:
		return rule.Because(gotStatus, status)
	}
	p := quoting(rule, gotStatus, status, failure.Body)
	switch {
	case limited:
		return p.FixedBy(fixRateLimit).ForOperator(slowDown)
	case refused:
		return p.FixedBy(fixAccess).ForOperator(checkCredentials)
	}
	return p
}

// quoting returns a problem whose detail ends with what the server said, if it said anything.
// The quote stays an argument, so that it is redacted before it is cut short.
func quoting(rule *validate.Rule, detail validate.Text, subject string, body []byte) validate.Problem {
	said := readable(body)
	if said == "" || strings.EqualFold(said, subject) {
		return rule.Because(detail, subject)
	}
	return rule.Because(validate.Text{EN: detail.EN + ": {2}", DE: detail.DE + ": {2}"}, subject, said)
}

var (
	htmlNoise = regexp.MustCompile(`(?is)<(script|style)\b.*?(</(script|style)>|$)|<!--.*?-->`)
	htmlTag   = regexp.MustCompile(`(?s)</?[a-zA-Z!?][^>]*(>|$)`)
)

// readable returns a body as one line of text, in which a secret is spelled as we know it. It is empty for a binary one.
func readable(body []byte) string {
	text := strings.TrimSpace(string(body))
	switch {
	case strings.ContainsRune(text, 0):
		return ""
	case jsonx.Valid(body):
		text = string(jsonx.Rewrite([]byte(text), func(s string) string { return s }))
	case strings.HasPrefix(text, "{"):
		text = strings.ReplaceAll(text, `\/`, "/") // JSON that was cut off
	case strings.HasPrefix(text, "<"):
		text = html.UnescapeString(htmlTag.ReplaceAllString(htmlNoise.ReplaceAllString(text, " "), " "))
	}
	return strings.Join(strings.Fields(text), " ")
}
