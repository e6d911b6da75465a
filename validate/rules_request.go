package validate

// Rules for getting an answer at all.
var requestRules = []*Rule{
	{
		Code: "url-invalid", Severity: Error,
		Message: Text{EN: "not a valid HTTP(S) URL", DE: "keine gültige HTTP(S)-URL"},
		Meaning: Text{
			EN: "Flyo reads sources over HTTP or HTTPS only. The source URL, each next link and each redirect must be such a URL.",
			DE: "Flyo liest Quellen nur über HTTP oder HTTPS. Die Quell-URL, jeder Next-Link und jede Weiterleitung müssen eine solche URL sein.",
		},
		Fix: Text{
			EN: "use a full URL that starts with https:// or http://",
			DE: "eine vollständige URL verwenden, die mit https:// oder http:// beginnt",
		},
	},
	{
		Code: "request-failed", Severity: Error,
		Message: Text{EN: "the request failed", DE: "die Anfrage ist fehlgeschlagen"},
		Meaning: Text{
			EN: "A page needs a 2xx status. When the first page fails nothing is imported; when a later one does, Flyo keeps the rows so far and drops the rest.",
			DE: "Eine Seite braucht einen 2xx-Status. Scheitert die erste Seite, wird nichts importiert; scheitert eine spätere, behält Flyo die bisherigen Zeilen und verliert den Rest.",
		},
		Fix: Text{
			EN: "answer a GET of this URL with status 200 and the rows",
			DE: "ein GET dieser URL mit Status 200 und den Zeilen beantworten",
		},
	},
	{
		Code: "address-blocked", Severity: Error,
		Message: Text{EN: "the URL leads to a private address", DE: "die URL führt zu einer privaten Adresse"},
		Meaning: Text{
			EN: "A next link, redirect or file URL leads to a loopback, private or link-local address that is not the source's own. Flyo could not reach it, and we did not try.",
			DE: "Ein Next-Link, eine Weiterleitung oder eine Datei-URL führt zu einer Loopback-, privaten oder Link-Local-Adresse, die nicht die der Quelle ist. Flyo könnte sie nicht erreichen, und wir haben es nicht versucht.",
		},
		Fix: Text{
			EN: "send public URLs",
			DE: "öffentliche URLs senden",
		},
		OperatorFix: Text{
			EN: "to check a feed inside your own network, pass --allow-private",
			DE: "für einen Feed im eigenen Netz --allow-private angeben",
		},
	},
	{
		Code: "limit-exceeded", Severity: Error,
		Message: Text{EN: "a limit was exceeded", DE: "eine Grenze wurde überschritten"},
		Meaning: Text{
			EN: "We stop at 256 MiB a page after decompression, 512 levels of nesting, 1 GiB a file and 10 redirects. These limits are ours, not Flyo's.",
			DE: "Wir brechen ab bei 256 MiB pro Seite nach dem Entpacken, 512 Verschachtelungsebenen, 1 GiB pro Datei und 10 Weiterleitungen. Diese Grenzen stammen von uns, nicht von Flyo.",
		},
		Fix: Text{EN: "stay within the limit named", DE: "die genannte Grenze einhalten"},
	},
	{
		Code: "request-retried", Severity: Warning,
		Message: Text{EN: "a page came only on a later try", DE: "eine Seite kam erst bei einem späteren Versuch"},
		Meaning: Text{
			EN: "We repeat a request after a network error, a 408, a 429 or a 502 to 504. Flyo promises no retry: its import may end at this page.",
			DE: "Wir wiederholen eine Anfrage nach einem Netzwerkfehler, einem 408, 429 oder 502 bis 504. Flyo verspricht keine Wiederholung: Der Import kann bei dieser Seite enden.",
		},
		Fix: Text{
			EN: "let a client read all pages in a row without hitting a rate limit or an outage",
			DE: "einen Client alle Seiten nacheinander lesen lassen, ohne Ratenlimit oder Ausfall",
		},
	},
}
