package check

import (
	"errors"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	notHTTP          = validate.Text{EN: "{1} is not an HTTP(S) URL", DE: "{1} ist keine HTTP(S)-URL"}
	notPublic        = validate.Text{EN: "{1} is not a public address", DE: "{1} ist keine öffentliche Adresse"}
	tooManyRedirects = validate.Text{EN: "more than {1} redirects", DE: "mehr als {1} Weiterleitungen"}
	fixRedirects     = validate.Text{
		EN: "use the final URL, and look for a redirect loop",
		DE: "die endgültige URL verwenden und nach einer Weiterleitungsschleife suchen",
	}
)

// Request words a failed request as a problem. rule is request-failed,
// request-retried or file-unreachable, and gives way to a more exact one.
// It returns false for an error that is not a request's.
func Request(rule *validate.Rule, err error) (validate.Problem, bool) {
	failure, ok := errors.AsType[*httpx.Error](err)
	if !ok {
		return validate.Problem{}, false
	}
	switch failure.Cause {
	case httpx.InvalidURL:
		if rule == requestFailed {
			rule = urlInvalid
		}
		return rule.Because(notHTTP, failure.Subject), true
	case httpx.Blocked:
		return addressBlocked.Because(notPublic, failure.Subject), true
	case httpx.TooManyRedirects:
		return limitExceeded.Because(tooManyRedirects, strconv.Itoa(httpx.MaxRedirects)).FixedBy(fixRedirects), true
	case httpx.TooLarge:
		return tooLarge(rule, humanize.IBytes(uint64(max(failure.Limit, 0)))), true
	case httpx.Status:
		return badStatus(rule, failure), true
	default:
		return noAnswer(rule, failure), true
	}
}

func noAnswer(rule *validate.Rule, failure *httpx.Error) validate.Problem {
	if rule == fileUnreachable && failure.Cause == httpx.Paused {
		rule = fileUnverified
	}
	words := causes[failure.Cause]
	p := quoting(rule, words.detail, failure.Subject, failure.Body)
	p.Ours = failure.Ours() && rule != fileUnverified // that rule says so itself
	if rule == requestFailed || p.Ours {
		p = p.FixedBy(words.fix)
	}
	if words.operatorFix.EN != "" {
		p = p.ForOperator(words.operatorFix)
	}
	return p
}

var (
	fileTooLarge   = validate.Text{EN: "the file size is over {1}", DE: "die Datei ist grösser als {1}"}
	fixSmallerFile = validate.Text{EN: "send a smaller file", DE: "eine kleinere Datei senden"}
	pageTooLarge   = validate.Text{EN: "the page size is over {1}", DE: "die Seite ist grösser als {1}"}
	fixSmallerPage = validate.Text{EN: "split the rows into smaller pages", DE: "die Zeilen auf kleinere Seiten verteilen"}
	raisePageSize  = validate.Text{EN: "raise --max-page-size", DE: "--max-page-size erhöhen"}
)

func tooLarge(rule *validate.Rule, limit string) validate.Problem {
	if rule == fileUnreachable {
		return limitExceeded.Because(fileTooLarge, limit).FixedBy(fixSmallerFile)
	}
	return limitExceeded.Because(pageTooLarge, limit).FixedBy(fixSmallerPage).ForOperator(raisePageSize)
}
