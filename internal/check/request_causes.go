package check

import (
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

// A cause is the words for one way in which a request gets no usable answer.
type cause struct{ detail, fix, operatorFix validate.Text }

var (
	reachable = validate.Text{
		EN: "check that the server is up and open to the internet at this host and port",
		DE: "prüfen, ob der Server läuft und unter diesem Host und Port aus dem Internet erreichbar ist",
	}
	publicCert = validate.Text{
		EN: "serve a current certificate for this host from a public CA, with its full chain",
		DE: "ein gültiges Zertifikat einer öffentlichen CA für diesen Host samt Kette ausliefern",
	}
	modernTLS = validate.Text{EN: "serve TLS 1.2 or later on this port", DE: "auf diesem Port TLS 1.2 oder neuer anbieten"}
	notYours  = validate.Text{
		EN: "nothing to fix at the provider: the trouble is on the side that checks",
		DE: "beim Anbieter ist nichts zu beheben: Das Problem liegt auf der prüfenden Seite",
	}
	waitLonger = validate.Text{EN: "--timeout makes us wait longer", DE: "mit --timeout warten wir länger"}
)

var causes = map[httpx.Cause]cause{
	httpx.UnknownHost: {
		detail: validate.Text{EN: "DNS has no address for {1}", DE: "DNS kennt keine Adresse für {1}"},
		fix: validate.Text{
			EN: "check the spelling of the host, and that it is in public DNS",
			DE: "die Schreibweise des Hosts prüfen und ob er im öffentlichen DNS steht",
		},
	},
	httpx.DNSFailure: {
		detail: validate.Text{EN: "the DNS lookup of {1} failed", DE: "die DNS-Abfrage für {1} ist fehlgeschlagen"},
		fix:    validate.Text{EN: "check that the domain's name servers answer", DE: "prüfen, ob die Nameserver der Domain antworten"},
		operatorFix: validate.Text{
			EN: "check this machine's network and DNS; behind a proxy, set HTTPS_PROXY",
			DE: "Netzwerk und DNS dieses Rechners prüfen; hinter einem Proxy HTTPS_PROXY setzen",
		},
	},
	httpx.Refused: {detail: validate.Text{EN: "connection refused by {1}", DE: "{1} hat die Verbindung abgelehnt"}, fix: reachable},
	httpx.Network: {detail: validate.Text{EN: "network error: {1}", DE: "Netzwerkfehler: {1}"}, fix: reachable},
	httpx.Broken: {
		detail: validate.Text{
			EN: "the connection broke before the response was complete",
			DE: "die Verbindung brach ab, bevor die Antwort vollständig war",
		},
		fix: validate.Text{
			EN: "look for a crash in the server's log, or a limit in a proxy before it",
			DE: "im Log des Servers nach einem Absturz suchen oder nach einem Limit in einem Proxy davor",
		},
	},
	httpx.Timeout: {
		detail: validate.Text{
			EN: "timeout: no complete response within {1}",
			DE: "Timeout: keine vollständige Antwort innert {1}",
		},
		fix: validate.Text{
			EN: "answer faster, for example with smaller pages",
			DE: "schneller antworten, etwa mit kleineren Seiten",
		},
		operatorFix: waitLonger,
	},
	httpx.Silence: {
		detail:      validate.Text{EN: "timeout: no data came for {1}", DE: "Timeout: Während {1} kamen keine Daten"},
		fix:         validate.Text{EN: "send the file without long pauses", DE: "die Datei ohne lange Pausen senden"},
		operatorFix: waitLonger,
	},
	httpx.UntrustedCert: {
		detail: validate.Text{
			EN: "the TLS certificate of {1} is not from a trusted authority",
			DE: "das TLS-Zertifikat von {1} stammt von keiner vertrauenswürdigen Stelle",
		},
		fix:         publicCert,
		operatorFix: validate.Text{EN: "for a private CA pass --ca-cert FILE", DE: "für eine private CA --ca-cert DATEI angeben"},
	},
	httpx.WrongCertHost: {
		detail: validate.Text{EN: "the TLS certificate is not valid for {1}", DE: "das TLS-Zertifikat gilt nicht für {1}"},
		fix:    publicCert,
	},
	httpx.NamelessCert: {
		detail: validate.Text{
			EN: "the TLS certificate of {1} has no subject alternative name, and its common name does not count",
			DE: "das TLS-Zertifikat von {1} hat keinen Subject Alternative Name, und sein Common Name zählt nicht",
		},
		fix: validate.Text{
			EN: "issue the certificate again, with this host as a subject alternative name (SAN)",
			DE: "das Zertifikat neu ausstellen, mit diesem Host als Subject Alternative Name (SAN)",
		},
	},
	httpx.ExpiredCert: {
		detail: validate.Text{
			EN: "the TLS certificate of {1} has expired or is not valid yet",
			DE: "das TLS-Zertifikat von {1} ist abgelaufen oder noch nicht gültig",
		},
		fix: publicCert,
	},
	httpx.NotTLS: {
		detail: validate.Text{
			EN: "the TLS handshake failed: {1} answers without TLS",
			DE: "der TLS-Handshake ist fehlgeschlagen: {1} antwortet ohne TLS",
		},
		fix: validate.Text{
			EN: "serve TLS on this port, or name the port that has it; without TLS the URL starts with http://",
			DE: "auf diesem Port TLS anbieten oder den Port nennen, der es hat; ohne TLS beginnt die URL mit http://",
		},
	},
	httpx.OldTLS: {
		detail: validate.Text{EN: "{1} speaks only TLS versions older than 1.2", DE: "{1} spricht nur TLS-Versionen vor 1.2"},
		fix:    modernTLS,
	},
	httpx.NoSharedCipher: {
		detail: validate.Text{
			EN: "{1} speaks TLS, but shares no cipher with us or wants a client certificate",
			DE: "{1} spricht TLS, hat aber keine Cipher mit uns gemeinsam oder verlangt ein Client-Zertifikat",
		},
		fix: validate.Text{
			EN: "other clients may well connect; so that we can too, also offer an ECDHE cipher with AES-GCM, or TLS 1.3",
			DE: "andere Clients können sich womöglich verbinden; damit wir es auch können, zusätzlich eine ECDHE-Cipher mit AES-GCM oder TLS 1.3 anbieten",
		},
		operatorFix: validate.Text{
			EN: "save a page with another client, such as curl, and lint the file",
			DE: "eine Seite mit einem anderen Client wie curl speichern und die Datei prüfen",
		},
	},
	httpx.Handshake: {
		detail: validate.Text{EN: "the TLS handshake failed ({1})", DE: "der TLS-Handshake ist fehlgeschlagen ({1})"},
		fix: validate.Text{
			EN: "serve TLS for this host name, without asking for a client certificate",
			DE: "TLS für diesen Hostnamen anbieten, ohne ein Client-Zertifikat zu verlangen",
		},
	},
	httpx.BadEncoding: {
		detail: validate.Text{
			EN: "Content-Encoding says {1}, and the body is not",
			DE: "Content-Encoding nennt {1}, aber der Body ist keines",
		},
		fix: validate.Text{
			EN: "compress the body, or drop the Content-Encoding header",
			DE: "den Body komprimieren oder den Header Content-Encoding weglassen",
		},
	},
	httpx.UnknownEncoding: {
		detail: validate.Text{
			EN: "the body has Content-Encoding: {1}, which was not asked for",
			DE: "der Body hat Content-Encoding: {1}, was nicht verlangt wurde",
		},
		fix: validate.Text{
			EN: "use only an encoding that the request's Accept-Encoding names, or none",
			DE: "nur eine Kodierung verwenden, die Accept-Encoding in der Anfrage nennt, oder keine",
		},
	},
	httpx.ProxyLogin: {
		detail: validate.Text{
			EN: "our own proxy asks for a login (status 407)",
			DE: "unser eigener Proxy verlangt eine Anmeldung (Status 407)",
		},
		fix: notYours,
		operatorFix: validate.Text{
			EN: "put the proxy's user and password into HTTPS_PROXY and HTTP_PROXY, or the host into NO_PROXY",
			DE: "Benutzer und Passwort des Proxys in HTTPS_PROXY und HTTP_PROXY eintragen oder den Host in NO_PROXY",
		},
	},
	httpx.ProxyFailure: {
		detail: validate.Text{EN: "our own proxy failed: {1}", DE: "unser eigener Proxy hat versagt: {1}"},
		fix:    notYours,
		operatorFix: validate.Text{
			EN: "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY",
			DE: "HTTPS_PROXY, HTTP_PROXY und NO_PROXY prüfen",
		},
	},
	httpx.OpenFiles: {
		detail: validate.Text{
			EN: "we have reached our limit on open files",
			DE: "wir haben unser Limit an offenen Dateien erreicht",
		},
		fix:         notYours,
		operatorFix: validate.Text{EN: "raise the limit, as with ulimit -n 1024", DE: "das Limit erhöhen, etwa mit ulimit -n 1024"},
	},
	httpx.NoToken: {
		detail: validate.Text{EN: "the OAuth2 token endpoint gave no token: {1}", DE: "der OAuth2-Token-Endpunkt gab kein Token: {1}"},
		fix: validate.Text{
			EN: "confirm that this client may use the client-credentials grant",
			DE: "bestätigen, dass dieser Client den Client-Credentials-Grant nutzen darf",
		},
		operatorFix: validate.Text{EN: "check the values under source.auth.oauth2", DE: "die Werte unter source.auth.oauth2 prüfen"},
	},
	httpx.Paused: {
		detail: validate.Text{
			EN: "not requested: {1} has asked for a pause (Retry-After) of over 5 minutes",
			DE: "nicht abgerufen: {1} hat eine Pause (Retry-After) von über 5 Minuten verlangt",
		},
		fix:         fixRateLimit,
		operatorFix: slowDown,
	},
}
