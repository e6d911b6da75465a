package check

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

type cause struct{ detail, fix validate.Text }

var (
	reachable = validate.Text{
		EN: "check that the server is up and open to the internet at this host and port",
		DE: "prüfen, ob der Server läuft und unter diesem Host und Port aus dem Internet erreichbar ist",
	}
	publicCert = validate.Text{
		EN: "serve a current certificate for this host from a public CA, with its full chain; for a private CA pass --ca-cert FILE",
		DE: "ein gültiges Zertifikat einer öffentlichen CA für diesen Host samt Kette ausliefern; für eine private CA --ca-cert DATEI angeben",
	}
)

var causes = map[httpx.Cause]cause{
	httpx.UnknownHost: {
		validate.Text{EN: "DNS has no address for {1}", DE: "DNS kennt keine Adresse für {1}"},
		validate.Text{EN: "check the spelling of the host, and that it is in public DNS", DE: "die Schreibweise des Hosts prüfen und ob er im öffentlichen DNS steht"},
	},
	httpx.DNSFailure: {
		validate.Text{EN: "the DNS lookup of {1} failed", DE: "die DNS-Abfrage für {1} ist fehlgeschlagen"},
		validate.Text{EN: "check this machine's network and DNS; behind a proxy, set HTTPS_PROXY", DE: "Netzwerk und DNS dieses Rechners prüfen; hinter einem Proxy HTTPS_PROXY setzen"},
	},
	httpx.Refused: {validate.Text{EN: "connection refused by {1}", DE: "{1} hat die Verbindung abgelehnt"}, reachable},
	httpx.Network: {validate.Text{EN: "network error: {1}", DE: "Netzwerkfehler: {1}"}, reachable},
	httpx.Broken: {
		validate.Text{EN: "the connection broke before the response was complete", DE: "die Verbindung brach ab, bevor die Antwort vollständig war"},
		validate.Text{EN: "look for a crash in the server's log, or a limit in a proxy before it", DE: "im Log des Servers nach einem Absturz suchen oder nach einem Limit in einem Proxy davor"},
	},
	httpx.Timeout: {
		validate.Text{EN: "timeout: no complete response within {1}", DE: "Timeout: keine vollständige Antwort innert {1}"},
		validate.Text{EN: "answer faster, for example with smaller pages; --timeout makes us wait longer", DE: "schneller antworten, etwa mit kleineren Seiten; mit --timeout warten wir länger"},
	},
	httpx.UntrustedCert: {validate.Text{EN: "the TLS certificate of {1} is not from a trusted authority", DE: "das TLS-Zertifikat von {1} stammt von keiner vertrauenswürdigen Stelle"}, publicCert},
	httpx.WrongCertHost: {validate.Text{EN: "the TLS certificate is not valid for {1}", DE: "das TLS-Zertifikat gilt nicht für {1}"}, publicCert},
	httpx.ExpiredCert:   {validate.Text{EN: "the TLS certificate of {1} has expired or is not valid yet", DE: "das TLS-Zertifikat von {1} ist abgelaufen oder noch nicht gültig"}, publicCert},
	httpx.Handshake: {
		validate.Text{EN: "the TLS handshake failed ({1})", DE: "der TLS-Handshake ist fehlgeschlagen ({1})"},
		validate.Text{EN: "serve TLS 1.2 or later on this port, or use http:// if it has no TLS", DE: "auf diesem Port TLS 1.2 oder neuer anbieten oder http:// verwenden, wenn er kein TLS hat"},
	},
	httpx.BadEncoding: {
		validate.Text{EN: "Content-Encoding says gzip, and the body is not", DE: "Content-Encoding nennt gzip, aber der Body ist keines"},
		validate.Text{EN: "compress the body, or drop the Content-Encoding header", DE: "den Body komprimieren oder den Header Content-Encoding weglassen"},
	},
}

// Request words a failed request as a problem. rule is [RequestFailed],
// [RequestRetried] or [FileUnreachable], and gives way to a more exact one.
// It returns false for an error that is not the source's doing.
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
		return rule.Because(validate.Text{EN: "{1} is not an HTTP(S) URL", DE: "{1} ist keine HTTP(S)-URL"}, failure.Subject), true
	case httpx.Blocked:
		return addressBlocked.Because(validate.Text{EN: "{1} is not a public address", DE: "{1} ist keine öffentliche Adresse"}, failure.Subject), true
	case httpx.TooManyRedirects:
		return limitExceeded.Because(validate.Text{EN: "more than {1} redirects", DE: "mehr als {1} Weiterleitungen"}, strconv.Itoa(httpx.MaxRedirects)).
			FixedBy(validate.Text{EN: "use the final URL, and look for a redirect loop", DE: "die endgültige URL verwenden und nach einer Weiterleitungsschleife suchen"}), true
	case httpx.TooLarge:
		return tooLarge(rule, humanize.IBytes(uint64(max(failure.Limit, 0)))), true
	case httpx.Status:
		return badStatus(rule, failure.Status), true
	default:
		p := rule.Because(causes[failure.Cause].detail, failure.Subject)
		if rule == requestFailed {
			p = p.FixedBy(causes[failure.Cause].fix)
		}
		return p, true
	}
}

func tooLarge(rule *validate.Rule, limit string) validate.Problem {
	if rule == fileUnreachable {
		return limitExceeded.Because(validate.Text{EN: "the file size is over {1}", DE: "die Datei ist grösser als {1}"}, limit).
			FixedBy(validate.Text{EN: "send a smaller file", DE: "eine kleinere Datei senden"})
	}
	return limitExceeded.Because(validate.Text{EN: "the page size is over {1} (--max-page-size)", DE: "die Seite ist grösser als {1} (--max-page-size)"}, limit).
		FixedBy(validate.Text{EN: "split the rows into smaller pages, or raise --max-page-size", DE: "die Zeilen auf kleinere Seiten verteilen oder --max-page-size erhöhen"})
}

func badStatus(rule *validate.Rule, status int) validate.Problem {
	if rule == fileUnreachable && status == http.StatusTooManyRequests {
		rule = fileUnverified
	}
	p := rule.Because(validate.Text{EN: "status {1} {2}", DE: "Status {1} {2}"}, strconv.Itoa(status), http.StatusText(status))
	if rule == requestFailed && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		return p.FixedBy(validate.Text{
			EN: "check the credentials; headers from -H or source.headers go only to the origin that they were given for",
			DE: "die Zugangsdaten prüfen; Header aus -H oder source.headers gehen nur an den Origin, für den sie angegeben wurden",
		})
	}
	return p
}
