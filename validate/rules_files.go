package validate

// Rules for file and image fields.
var fileRules = []*Rule{
	{
		Code: "file-url-invalid", Severity: Error, Clause: ClauseFiles,
		Message: Text{EN: "not an absolute HTTP(S) URL", DE: "keine absolute HTTP(S)-URL"},
		Meaning: Text{
			EN: "Flyo downloads the file from this value, so a file name, a path or a data: URL will not do.",
			DE: "Flyo lädt die Datei von diesem Wert herunter; ein Dateiname, ein Pfad oder eine data:-URL genügt nicht.",
		},
		Fix: Text{
			EN: "send the full https:// URL of the file, or null when there is none",
			DE: "die vollständige https://-URL der Datei senden, oder null, wenn es keine gibt",
		},
	},
	{
		Code: "file-unreachable", Severity: Error, Clause: ClauseFiles,
		Message: Text{EN: "the file cannot be downloaded", DE: "die Datei lässt sich nicht herunterladen"},
		Meaning: Text{
			EN: "A GET of the URL failed. Flyo gives such a row a validation error.",
			DE: "Ein GET der URL ist fehlgeschlagen. Flyo gibt einer solchen Zeile einen Validierungsfehler.",
		},
		Fix: Text{
			EN: "make the URL answer a GET without a login, or send null",
			DE: "die URL ohne Anmeldung auf ein GET antworten lassen oder null senden",
		},
	},
	{
		Code: "file-content", Severity: Error, Clause: ClauseFiles,
		Message: Text{EN: "the URL does not lead to the file itself", DE: "die URL führt nicht zur Datei selbst"},
		Meaning: Text{
			EN: "We judge by the bytes, not by the name or the content type. An empty body or an HTML page is no file, and an image field needs an image; SVG counts.",
			DE: "Wir urteilen nach den Bytes, nicht nach Name oder Content-Type. Ein leerer Body oder eine HTML-Seite ist keine Datei, und ein Bildfeld braucht ein Bild; SVG zählt dazu.",
		},
		Fix: Text{
			EN: "link straight to the file, not to a viewer, login or error page",
			DE: "direkt auf die Datei verlinken, nicht auf eine Ansichts-, Anmelde- oder Fehlerseite",
		},
	},
	{
		Code: "file-url-unencoded", Severity: Warning, Clause: ClauseFiles,
		Message: Text{EN: "the URL has raw spaces or non-ASCII characters", DE: "die URL enthält Leerzeichen oder Nicht-ASCII-Zeichen"},
		Meaning: Text{
			EN: "We encode them for the request. A strict URL validator rejects the value.",
			DE: "Wir kodieren sie für die Anfrage. Ein strenger URL-Validator lehnt den Wert ab.",
		},
		Fix: Text{EN: "percent-encode the URL", DE: "die URL prozentkodieren"},
	},
	{
		Code: "file-expiring", Severity: Warning, Clause: ClauseFiles,
		Message: Text{EN: "the URL is signed and expires", DE: "die URL ist signiert und läuft ab"},
		Meaning: Text{
			EN: "It may have expired by the time Flyo downloads it, and each new signature makes the row an update.",
			DE: "Sie kann abgelaufen sein, bevor Flyo sie herunterlädt, und jede neue Signatur macht die Zeile zu einem Update.",
		},
		Fix: Text{EN: "send a permanent URL", DE: "eine dauerhafte URL senden"},
	},
	{
		Code: "file-unverified", Severity: Warning, Clause: ClauseFiles,
		Message: Text{EN: "the file could not be checked", DE: "die Datei konnte nicht geprüft werden"},
		Meaning: Text{
			EN: "The server still answered 429 after the retries, so we do not know whether the file is there. The row counts as valid.",
			DE: "Der Server antwortete auch nach den Wiederholungen mit 429; wir wissen deshalb nicht, ob die Datei da ist. Die Zeile gilt als gültig.",
		},
		Fix: Text{
			EN: "let an importer download all files in a row without hitting the rate limit",
			DE: "einen Importer alle Dateien nacheinander herunterladen lassen, ohne dass das Ratenlimit greift",
		},
	},
}
