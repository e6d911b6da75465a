package validate

// Rules for sources that are outside the contract.
var bridgeRules = []*Rule{
	{
		Code: "bridged", Severity: Warning,
		Message: Text{EN: "Flyo cannot read this source itself", DE: "Flyo kann diese Quelle nicht selbst lesen"},
		Meaning: Text{
			EN: "The source is in a form that Flyo's contract does not have, such as wrapped rows, a table or its own kind of paging.",
			DE: "Die Quelle hat eine Form, die der Vertrag von Flyo nicht kennt, etwa verpackte Zeilen, eine Tabelle oder eine eigene Art der Seitenaufteilung.",
		},
		Fix: Text{
			EN: `answer a GET with the rows as one JSON array, and link the pages with a Link header with rel="next"`,
			DE: `ein GET mit den Zeilen als einem JSON-Array beantworten und die Seiten über einen Link-Header mit rel="next" verbinden`,
		},
		OperatorFix: Text{
			EN: "import the source here, and point Flyo at the feed of flyo-import serve",
			DE: "die Quelle hier importieren und Flyo auf den Feed von flyo-import serve richten",
		},
	},
	{
		Code: "invalid-csv", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "the body is not a CSV table", DE: "der Body ist keine CSV-Tabelle"},
		Meaning: Text{
			EN: "A table is UTF-8 text with one header row of distinct names, and as many cells in every row. It counts whole or not at all, since a shifted cell would be stored under the wrong name.",
			DE: "Eine Tabelle ist UTF-8-Text mit einer Kopfzeile aus verschiedenen Namen und gleich vielen Zellen in jeder Zeile. Sie zählt ganz oder gar nicht, denn eine verrutschte Zelle würde unter dem falschen Namen gespeichert.",
		},
		Fix: Text{
			EN: `put double quotes around a cell that holds a delimiter, a line break or a quote, and write each " in it twice`,
			DE: `eine Zelle mit Trennzeichen, Zeilenumbruch oder Anführungszeichen in doppelte Anführungszeichen setzen und jedes " darin verdoppeln`,
		},
	},
	{
		Code: "report-failed", Severity: Error,
		Message: Text{EN: "the ordered report did not come", DE: "der bestellte Bericht kam nicht"},
		Meaning: Text{
			EN: "The service failed the report, did not finish it in time, or answered without an expected value. Nothing is stored, and the next import asks for this window again.",
			DE: "Der Dienst hat den Bericht abgebrochen, nicht rechtzeitig fertiggestellt oder ohne einen erwarteten Wert geantwortet. Nichts wird gespeichert; der nächste Import verlangt dieses Zeitfenster erneut.",
		},
		Fix: Text{
			EN: "look the report up at the service, and find out why it did not become ready",
			DE: "den Bericht beim Dienst nachschlagen und klären, warum er nicht fertig wurde",
		},
		OperatorFix: Text{
			EN: "compare the service's answers with the paths and states under source.report",
			DE: "die Antworten des Dienstes mit den Pfaden und Zuständen unter source.report vergleichen",
		},
	},
	{
		Code: "invalid-xml", Severity: Error, Clause: ClauseArray,
		Message: Text{EN: "the body is not a whole XML document", DE: "der Body ist kein vollständiges XML-Dokument"},
		Meaning: Text{
			EN: "A document is well-formed and has exactly one root element, which is closed. It counts whole or not at all, " +
				"since the rows behind a fault would seem to be gone. Entities from a DTD are never expanded or fetched.",
			DE: "Ein Dokument ist wohlgeformt und hat genau ein Wurzelelement, das geschlossen wird. Es zählt ganz oder gar nicht, " +
				"denn die Zeilen hinter einem Fehler gälten sonst als entfernt. Entitäten aus einer DTD werden nie aufgelöst oder geladen.",
		},
		Fix: Text{
			EN: "write the document with an XML library, which closes each element and escapes & and <",
			DE: "das Dokument mit einer XML-Bibliothek schreiben, die jedes Element schliesst und & sowie < maskiert",
		},
		OperatorFix: Text{
			EN: "check that source.url gives the XML document itself; if it does, only the provider can repair it",
			DE: "prüfen, ob source.url das XML-Dokument selbst liefert; wenn ja, kann nur der Anbieter es reparieren",
		},
	},
	{
		Code: "csv-header-missing", Severity: Warning,
		Message: Text{
			EN: "the first line looks like a row, not a header",
			DE: "die erste Zeile sieht nach Daten aus, nicht nach einer Kopfzeile",
		},
		Meaning: Text{
			EN: "The first line of a table names its columns. If it is a record, that record is not imported.",
			DE: "Die erste Zeile einer Tabelle benennt die Spalten. Ist sie ein Datensatz, wird dieser nicht importiert.",
		},
		Fix: Text{
			EN: "put a line with the names of the columns above the first record",
			DE: "über den ersten Datensatz eine Zeile mit den Namen der Spalten setzen",
		},
	},
	{
		Code: "csv-totals", Severity: Warning,
		Message: Text{EN: "the last line looks like totals", DE: "die letzte Zeile sieht nach Summen aus"},
		Meaning: Text{
			EN: "Such a line is no record. We leave it out if it has fewer cells than the header; otherwise it is read like any row.",
			DE: "Eine solche Zeile ist kein Datensatz. Wir lassen sie weg, wenn sie weniger Zellen hat als die Kopfzeile; sonst wird sie wie jede Zeile gelesen.",
		},
		Fix: Text{
			EN: "if it is a line of totals, export the table without it",
			DE: "falls es eine Summenzeile ist, die Tabelle ohne sie exportieren",
		},
	},
}
