package validate

// Rules for the body of one page.
var responseRules = []*Rule{
	{
		Code: "content-type", Severity: Error, AtRisk: true, Lowerable: true, Clause: ClauseContentType,
		Message: Text{EN: "the content type is not JSON", DE: "der Content-Type ist nicht JSON"},
		Meaning: Text{
			EN: "Flyo takes application/json and text/json and rejects all else, application/vnd.api+json included. Case and parameters such as charset do not matter.",
			DE: "Flyo akzeptiert application/json und text/json und lehnt alles andere ab, auch application/vnd.api+json. Gross- und Kleinschreibung sowie Parameter wie charset spielen keine Rolle.",
		},
		Fix: Text{EN: "send the header Content-Type: application/json", DE: "den Header Content-Type: application/json senden"},
	},
	{
		Code: "invalid-json", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "the body is not valid JSON", DE: "der Body ist kein gültiges JSON"},
		Meaning: Text{
			EN: "The body must be one JSON value in UTF-8. A page counts whole or not at all, so one bad byte loses all of its rows and every page after it.",
			DE: "Der Body muss ein einziger JSON-Wert in UTF-8 sein. Eine Seite zählt ganz oder gar nicht: Ein falsches Byte kostet alle ihre Zeilen und jede folgende Seite.",
		},
		Fix: Text{
			EN: "send one JSON array in UTF-8, written by a JSON library",
			DE: "ein einziges JSON-Array in UTF-8 senden, erzeugt von einer JSON-Bibliothek",
		},
	},
	{
		Code: "not-array", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "the body is not an array", DE: "der Body ist kein Array"},
		Meaning: Text{
			EN: "The rows must be the top-level value. Flyo does not look for them inside an object.",
			DE: "Die Zeilen müssen der oberste Wert sein. Flyo sucht sie nicht innerhalb eines Objekts.",
		},
		Fix: Text{
			EN: "send the rows as the top-level array: [{…}, {…}]",
			DE: "die Zeilen als oberstes Array senden: [{…}, {…}]",
		},
		OperatorFix: Text{
			EN: "if the body has rows, name their path in source.rows",
			DE: "enthält der Body Zeilen, ihren Pfad in source.rows nennen",
		},
	},
	{
		Code: "empty-array", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "the first page has no rows", DE: "die erste Seite hat keine Zeilen"},
		Meaning: Text{
			EN: "Flyo rejects a source whose first page is []. A later page may be empty; that ends the read.",
			DE: "Flyo lehnt eine Quelle ab, deren erste Seite [] ist. Eine spätere Seite darf leer sein; damit endet das Lesen.",
		},
		Fix: Text{
			EN: "check the filters and the page number in the URL, and do not send a made-up row",
			DE: "Filter und Seitennummer in der URL prüfen und keine erfundene Zeile senden",
		},
	},
	{
		Code: "row-not-object", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "a row is not an object", DE: "eine Zeile ist kein Objekt"},
		Meaning: Text{
			EN: "Every element of the array must be an object. One string, number, array or null among them loses the page.",
			DE: "Jedes Element des Arrays muss ein Objekt sein. Ein einziger String, eine Zahl, ein Array oder null dazwischen kostet die Seite.",
		},
		Fix: Text{
			EN: "send each row as an object, and leave out null entries",
			DE: "jede Zeile als Objekt senden und null-Einträge weglassen",
		},
	},
	{
		Code: "no-columns", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "the first row has no keys", DE: "die erste Zeile hat keine Schlüssel"},
		Meaning: Text{
			EN: "Flyo learns the columns from the first object, so it must have at least one key.",
			DE: "Flyo erkennt die Spalten am ersten Objekt; es braucht deshalb mindestens einen Schlüssel.",
		},
		Fix: Text{
			EN: "leave out empty objects, and send every key in the first row",
			DE: "leere Objekte weglassen und in der ersten Zeile alle Schlüssel senden",
		},
	},
	{
		Code: "provider-error", Severity: Error, Lowerable: true,
		Message: Text{
			EN: "the provider reports an error",
			DE: "der Anbieter meldet einen Fehler",
		},
		Meaning: Text{
			EN: "The status says that the request worked, and the body says that it failed. Rows may be missing, so the read is incomplete.",
			DE: "Der Status sagt, die Anfrage habe geklappt, und der Body sagt, sie sei fehlgeschlagen. Es können Zeilen fehlen; das Lesen ist deshalb unvollständig.",
		},
		Fix: Text{
			EN: "remove the cause of that error, and answer failures with a 4xx or 5xx status",
			DE: "die Ursache dieses Fehlers beheben und Fehler mit einem Status 4xx oder 5xx beantworten",
		},
	},
	{
		Code: "bom", Severity: Warning, AtRisk: true, Clause: ClauseArray,
		Message: Text{EN: "the body starts with a byte order mark", DE: "der Body beginnt mit einer Byte Order Mark"},
		Meaning: Text{
			EN: "JSON on the network must not start with a byte order mark. We skip it; many parsers call the page invalid.",
			DE: "JSON im Netzwerk darf nicht mit einer Byte Order Mark beginnen. Wir überspringen sie; viele Parser halten die Seite für ungültig.",
		},
		Fix: Text{EN: "write UTF-8 without a BOM", DE: "UTF-8 ohne BOM schreiben"},
	},
}
