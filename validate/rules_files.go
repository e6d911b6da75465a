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
		OperatorFix: Text{
			EN: "if the value is a path, set the field's base to the URL that it is relative to",
			DE: "wenn der Wert ein Pfad ist, base des Felds auf die URL setzen, auf die er sich bezieht",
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
			EN: "if the file is public, make its URL answer a GET without a login; if it is gone or private, send null",
			DE: "ist die Datei öffentlich, ihre URL ohne Anmeldung auf ein GET antworten lassen; ist sie weg oder privat, null senden",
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
		Code: "file-url-unencoded", Severity: Warning, AtRisk: true, Clause: ClauseFiles,
		Message: Text{
			EN: "the URL has raw spaces or non-ASCII characters",
			DE: "die URL enthält Leerzeichen oder Nicht-ASCII-Zeichen",
		},
		Meaning: Text{
			EN: "We encode them for the request. A strict URL validator rejects the value.",
			DE: "Wir kodieren sie für die Anfrage. Ein strenger URL-Validator lehnt den Wert ab.",
		},
		Fix: Text{
			EN: "percent-encode those characters, and leave the rest of the URL as it is",
			DE: "diese Zeichen prozentkodieren und den Rest der URL lassen, wie er ist",
		},
	},
	{
		Code: "file-url-unusual", Severity: Warning, AtRisk: true, Clause: ClauseFiles,
		Message: Text{EN: "common validators refuse this URL", DE: "verbreitete Validatoren lehnen diese URL ab"},
		Meaning: Text{
			EN: "The URL has a user name, an IPv6 address or a host without a dot, or it is 2,000 bytes long or longer.",
			DE: "Die URL hat einen Benutzernamen, eine IPv6-Adresse oder einen Host ohne Punkt, oder sie ist 2000 Bytes lang oder länger.",
		},
		Fix: Text{
			EN: "send the file's URL under its public domain name",
			DE: "die URL der Datei unter ihrem öffentlichen Domainnamen senden",
		},
	},
	{
		Code: "file-mismatch", Severity: Warning, Clause: ClauseFiles,
		Message: Text{EN: "the file is not what its name says", DE: "die Datei ist nicht, was ihr Name sagt"},
		Meaning: Text{
			EN: "The bytes are of another kind than the extension, as when an error in JSON comes in place of a PDF. They would be stored as the file.",
			DE: "Die Bytes sind von anderer Art als die Endung, etwa wenn statt eines PDF ein Fehler in JSON kommt. Sie würden als die Datei gespeichert.",
		},
		Fix: Text{
			EN: "open the URL without a login, and see whether the right file comes",
			DE: "die URL ohne Anmeldung öffnen und prüfen, ob die richtige Datei kommt",
		},
	},
	{
		Code: "file-expiring", Severity: Warning, AtRisk: true, Clause: ClauseFiles,
		Message: Text{EN: "the URL is signed and expires", DE: "die URL ist signiert und läuft ab"},
		Meaning: Text{
			EN: "It may have expired by the time Flyo downloads it, and each new signature makes the row an update.",
			DE: "Sie kann abgelaufen sein, bevor Flyo sie herunterlädt, und jede neue Signatur macht die Zeile zu einem Update.",
		},
		Fix: Text{
			EN: "send a URL that works for good; only removing the signature would break it",
			DE: "eine URL senden, die dauerhaft funktioniert; nur die Signatur zu entfernen, macht sie unbrauchbar",
		},
	},
	{
		Code: "file-unverified", Severity: Warning, AtRisk: true, Clause: ClauseFiles,
		Message: Text{EN: "the file could not be checked", DE: "die Datei konnte nicht geprüft werden"},
		Meaning: Text{
			EN: "The server still answered 429 after the retries, or failed for the moment on a URL that we built from an id, so we do not know whether the file is there. The row counts as valid.",
			DE: "Der Server antwortete auch nach den Wiederholungen mit 429, oder er versagte vorübergehend bei einer URL, die wir aus einer ID gebaut haben; wir wissen deshalb nicht, ob die Datei da ist. Die Zeile gilt als gültig.",
		},
		Fix: Text{
			EN: "let an importer download all files in a row without hitting the rate limit",
			DE: "einen Importer alle Dateien nacheinander herunterladen lassen, ohne dass das Ratenlimit greift",
		},
	},
}
