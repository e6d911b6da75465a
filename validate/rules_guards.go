package validate

// Rules that hold a whole import back. Nothing is stored, and no baseline excuses them.
var guardRules = []*Rule{
	{
		Code: "field-vanished", Severity: Error, Lowerable: true,
		Message: Text{EN: "a key that had values is gone", DE: "ein Schlüssel, der Werte hatte, ist verschwunden"},
		Meaning: Text{
			EN: "No row has this key now, and at least 5 of the stored rows, and over half of them, would lose their value. It was probably renamed.",
			DE: "Keine Zeile hat diesen Schlüssel mehr, und mindestens 5 der gespeicherten Zeilen, zugleich mehr als die Hälfte, verlören ihren Wert. Vermutlich wurde er umbenannt.",
		},
		Fix: Text{
			EN: "send the key again, or say what it is called now",
			DE: "den Schlüssel wieder senden oder mitteilen, wie er jetzt heisst",
		},
		OperatorFix: Text{
			EN: "correct the path in the mapping; if the values are really gone, --force stores the rows without them",
			DE: "den Pfad im Mapping korrigieren; sind die Werte wirklich weg, speichert --force die Zeilen ohne sie",
		},
	},
	{
		Code: "ids-changed", Severity: Error, Lowerable: true, Clause: ClauseSourceID,
		Message: Text{EN: "the same records have new ids", DE: "dieselben Datensätze haben neue IDs"},
		Meaning: Text{
			EN: "At least 5 of the last import's rows, and over half of them, are missing and have come back with the same values under new ids. Flyo documents no way to delete a row, so it would hold each twice.",
			DE: "Mindestens 5 Zeilen des letzten Imports, zugleich mehr als die Hälfte, fehlen und sind mit denselben Werten unter neuen IDs zurückgekommen. Flyo dokumentiert kein Löschen und hätte also jede doppelt.",
		},
		Fix: Text{
			EN: "send each record under the id that it had before",
			DE: "jeden Datensatz unter der ID senden, die er bisher hatte",
		},
		OperatorFix: Text{
			EN: "if the new ids are to stay, --force stores them, and with --prune --prune-limit 100 deletes the old ones here; Flyo keeps its own",
			DE: "sollen die neuen IDs bleiben, speichert --force sie und löscht mit --prune --prune-limit 100 die alten hier; Flyo behält seine",
		},
	},
	{
		Code: "too-few-rows", Severity: Error,
		Message: Text{EN: "fewer valid rows than expected", DE: "weniger gültige Zeilen als erwartet"},
		Meaning: Text{
			EN: "The feed is expected to have a certain number of valid rows, and has fewer. A filter or an outage may have cut it short.",
			DE: "Der Feed sollte eine bestimmte Zahl gültiger Zeilen haben und hat weniger. Ein Filter oder ein Ausfall kann ihn gekürzt haben.",
		},
		Fix: Text{EN: "check whether all records are being sent", DE: "prüfen, ob alle Datensätze gesendet werden"},
		OperatorFix: Text{
			EN: "if the feed has really shrunk, lower expect.min_rows, or store it with --force",
			DE: "ist der Feed wirklich geschrumpft, expect.min_rows senken oder ihn mit --force speichern",
		},
	},
	{
		Code: "too-many-changes", Severity: Error,
		Message: Text{EN: "more rows have changed than expected", DE: "mehr Zeilen als erwartet haben sich geändert"},
		Meaning: Text{
			EN: "A larger share of the stored rows would be updated than this feed is expected to change at once.",
			DE: "Ein grösserer Teil der gespeicherten Zeilen würde geändert, als bei diesem Feed auf einmal zu erwarten ist.",
		},
		Fix: Text{EN: "check whether these changes are meant", DE: "prüfen, ob diese Änderungen gewollt sind"},
		OperatorFix: Text{
			EN: "review them with flyo-import diff; if they are right, store them with --force",
			DE: "sie mit flyo-import diff prüfen; sind sie richtig, mit --force speichern",
		},
	},
}
