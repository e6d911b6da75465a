package validate

// Rules for sources that are outside the contract.
var bridgeRules = []*Rule{
	{
		Code: "bridged", Severity: Warning,
		Message: Text{EN: "Flyo cannot read this source itself", DE: "Flyo kann diese Quelle nicht selbst lesen"},
		Meaning: Text{
			EN: "The config reads the source in a way that the contract does not have: source.rows, source.next, source.format, source.max_pages or source.report.",
			DE: "Die Konfiguration liest die Quelle auf eine Art, die der Vertrag nicht kennt: source.rows, source.next, source.format, source.max_pages oder source.report.",
		},
		Fix: Text{
			EN: "import it here, and point Flyo at the feed of flyo-import serve",
			DE: "sie hier importieren und Flyo auf den Feed von flyo-import serve richten",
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
			EN: "The service failed the report, did not finish it in time, or answered without the value that source.report names. Nothing is stored, and the next import asks for this window again.",
			DE: "Der Dienst hat den Bericht abgebrochen, nicht rechtzeitig fertiggestellt oder ohne den Wert geantwortet, den source.report nennt. Nichts wird gespeichert; der nächste Import verlangt dieses Zeitfenster erneut.",
		},
		Fix: Text{
			EN: "look the report up at the service, and compare its answers with the paths and states under source.report",
			DE: "den Bericht beim Dienst nachschlagen und seine Antworten mit den Pfaden und Zuständen unter source.report vergleichen",
		},
	},
}
