package validate

// Rules for telling rows apart, from one import to the next.
var identityRules = []*Rule{
	{
		Code: "rows-outdated", Severity: Warning,
		Message: Text{EN: "kept rows are from an earlier mapping", DE: "behaltene Zeilen stammen von einem früheren Mapping"},
		Meaning: Text{
			EN: "These rows are missing or invalid now, so they still have a field that has since been removed, renamed or given another type. " +
				"The served feed leaves them out, and Flyo keeps the version that it has.",
			DE: "Diese Zeilen fehlen jetzt oder sind ungültig und haben darum noch ein Feld, das inzwischen entfernt, umbenannt oder anders typisiert wurde. " +
				"Der ausgelieferte Feed lässt sie weg, und Flyo behält die Fassung, die es hat.",
		},
		Fix: Text{
			EN: "send these records again as valid rows, if they still exist",
			DE: "diese Datensätze wieder als gültige Zeilen senden, falls es sie noch gibt",
		},
		OperatorFix: Text{
			EN: "export still has them as they were stored; if the missing ones are really gone, --prune deletes them",
			DE: "export enthält sie weiterhin wie gespeichert; sind die fehlenden wirklich weg, löscht --prune sie",
		},
	},
	{
		Code: "source-id-unmapped", Severity: Error, Clause: ClauseSourceID,
		Message: Text{EN: "no field can serve as source_id", DE: "kein Feld eignet sich als source_id"},
		Meaning: Text{
			EN: "Flyo tells new rows from known ones by one field that is filled, unique and stable. No field is named like an id, and none is filled and unique.",
			DE: "Flyo unterscheidet neue von bekannten Zeilen an einem Feld, das gefüllt, eindeutig und stabil ist. Kein Feld heisst wie eine ID, und keines ist gefüllt und eindeutig.",
		},
		Fix: Text{
			EN: `add an "id" to every row that is unique and never changes`,
			DE: `jeder Zeile eine eindeutige, unveränderliche "id" geben`,
		},
		OperatorFix: Text{
			EN: "flyo-import init suggests fields to combine",
			DE: "flyo-import init schlägt kombinierbare Felder vor",
		},
	},
	{
		Code: "source-id-missing", Severity: Error, Clause: ClauseSourceID,
		Message: Text{EN: "the row has no id", DE: "die Zeile hat keine ID"},
		Meaning: Text{
			EN: "The field mapped to source_id is absent, null or blank, or a part of a joined id is. Such a row cannot be matched with a stored one.",
			DE: "Das auf source_id gemappte Feld fehlt, ist null oder leer, oder ein Teil einer zusammengesetzten ID ist es. Eine solche Zeile lässt sich keiner gespeicherten zuordnen.",
		},
		Fix: Text{
			EN: "give every row an id that never changes, and leave out entries that are not records",
			DE: "jeder Zeile eine unveränderliche ID geben und Einträge weglassen, die keine Datensätze sind",
		},
	},
	{
		Code: "source-id-duplicate", Severity: Error, Clause: ClauseSourceID,
		Message: Text{EN: "the id is used by an earlier row", DE: "die ID gehört schon einer früheren Zeile"},
		Meaning: Text{
			EN: "Of the rows with one id we take the first. An id on two pages also makes the read incomplete: the pages may have shifted while they were read, and a row may have been skipped.",
			DE: "Von den Zeilen mit derselben ID nehmen wir die erste. Eine ID auf zwei Seiten macht das Lesen zudem unvollständig: Die Seiten können sich verschoben haben, und eine Zeile kann fehlen.",
		},
		Fix: Text{
			EN: "send each record once, with a permanent id of its own, and sort the pages by a unique key",
			DE: "jeden Datensatz einmal senden, mit einer eigenen dauerhaften ID, und die Seiten nach einem eindeutigen Schlüssel sortieren",
		},
	},
	{
		Code: "source-id-unstable", Severity: Error, Clause: ClauseSourceID,
		Message: Text{EN: "the id changed between two reads", DE: "die ID hat sich zwischen zwei Abrufen geändert"},
		Meaning: Text{
			EN: "On a second read, a row came back under a new id. Every import would insert it again.",
			DE: "Beim zweiten Abruf kam eine Zeile unter einer neuen ID zurück. Jeder Import würde sie erneut einfügen.",
		},
		Fix: Text{
			EN: "send the record's permanent key as its id, never a random or running number",
			DE: "den dauerhaften Schlüssel des Datensatzes als ID senden, nie eine Zufalls- oder Laufnummer",
		},
	},
	{
		Code: "source-id-long", Severity: Warning, AtRisk: true, Clause: ClauseSourceID,
		Message: Text{EN: "the id is longer than 32 characters", DE: "die ID ist länger als 32 Zeichen"},
		Meaning: Text{
			EN: "Flyo recommends at most 32 characters because of its validator, so a longer id may be refused. We keep it whole.",
			DE: "Flyo empfiehlt wegen seines Validators höchstens 32 Zeichen; eine längere ID kann abgelehnt werden. Wir behalten sie ganz.",
		},
		Fix: Text{
			EN: "send ids of at most 32 characters, and do not just cut them (a UUID fits without its dashes); a changed id makes a new record, so do this before the first import",
			DE: "IDs mit höchstens 32 Zeichen senden, ohne sie bloss abzuschneiden (eine UUID passt ohne Bindestriche); eine geänderte ID ergibt einen neuen Datensatz, also vor dem ersten Import umstellen",
		},
	},
	{
		Code: "source-id-lookalike", Severity: Warning, AtRisk: true, Clause: ClauseSourceID,
		Message: Text{
			EN: "two ids differ only by case, accents or surrounding spaces",
			DE: "zwei IDs unterscheiden sich nur in Gross-/Kleinschreibung, Akzenten oder Leerzeichen",
		},
		Meaning: Text{
			EN: "We keep them apart. A database that ignores case, accents, ß or padding would let one row overwrite the other.",
			DE: "Wir halten sie auseinander. Eine Datenbank, die Gross-/Kleinschreibung, Akzente, ß oder Leerzeichen ignoriert, liesse eine Zeile die andere überschreiben.",
		},
		Fix: Text{
			EN: "give one of the two an id that also differs when trimmed, in lower case and without accents; leave all other ids as they are",
			DE: "einem der beiden eine ID geben, die sich auch ohne Leerzeichen, in Kleinbuchstaben und ohne Akzente unterscheidet; alle anderen IDs lassen, wie sie sind",
		},
	},
	{
		Code: "source-id-number", Severity: Warning, AtRisk: true, Clause: ClauseSourceID,
		Message: Text{EN: "the id is a number that may be rounded", DE: "die ID ist eine Zahl, die gerundet werden kann"},
		Meaning: Text{
			EN: "We keep it as it is spelled. Flyo may respell a number with a fraction, or round one that does not fit into 64 bits. In 7.61235E+12, a spreadsheet has dropped digits already.",
			DE: "Wir behalten sie, wie sie geschrieben ist. Flyo schreibt eine Zahl mit Bruchteil vielleicht anders oder rundet eine, die nicht in 64 Bit passt. Bei 7.61235E+12 hat eine Tabellenkalkulation schon Ziffern verworfen.",
		},
		Fix: Text{
			EN: "send the id as a JSON string, with the same characters",
			DE: "die ID als JSON-String senden, mit denselben Zeichen",
		},
	},
	{
		Code: "prune-refused", Severity: Error,
		Message: Text{EN: "no rows were deleted", DE: "es wurden keine Zeilen gelöscht"},
		Meaning: Text{
			EN: "No stored row is deleted when the read was incomplete, a row had no usable id, or too large a share of the rows is missing.",
			DE: "Keine gespeicherte Zeile wird gelöscht, wenn das Lesen unvollständig war, eine Zeile keine brauchbare ID hatte oder ein zu grosser Teil der Zeilen fehlt.",
		},
		Fix: Text{
			EN: "fix the other errors, and send every row that still exists",
			DE: "die anderen Fehler beheben und jede Zeile senden, die es noch gibt",
		},
		OperatorFix: Text{
			EN: "if the read is complete and that many rows are really gone, raise --prune-limit",
			DE: "ist das Lesen vollständig und sind wirklich so viele Zeilen weg, --prune-limit erhöhen",
		},
	},
}
