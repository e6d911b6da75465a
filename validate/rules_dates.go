package validate

// Rules for date and datetime fields.
var dateRules = []*Rule{
	{
		Code: "date-invalid", Severity: Error,
		Message: Text{EN: "not a valid date", DE: "kein gültiges Datum"},
		Meaning: Text{
			EN: "The value is not a Unix timestamp and names no real year, month and day. We never fill in a missing part or skip unknown words.",
			DE: "Der Wert ist kein Unix-Timestamp und nennt kein wirkliches Jahr mit Monat und Tag. Wir ergänzen nie fehlende Teile und überlesen keine unbekannten Wörter.",
		},
		Fix: Text{
			EN: "send YYYY-MM-DD or a Unix timestamp, or null when there is no date",
			DE: "YYYY-MM-DD oder einen Unix-Timestamp senden, oder null, wenn es kein Datum gibt",
		},
	},
	{
		Code: "date-ambiguous", Severity: Error,
		Message: Text{EN: "the date can be read in two ways", DE: "das Datum lässt sich auf zwei Arten lesen"},
		Meaning: Text{
			EN: "04/12/2026 may be April or December, 2026 a year or a timestamp, and a local time may be skipped or repeated by daylight saving.",
			DE: "04/12/2026 kann April oder Dezember sein, 2026 ein Jahr oder ein Timestamp, und eine Ortszeit kann wegen der Sommerzeit ausfallen oder doppelt vorkommen.",
		},
		Fix: Text{
			EN: "send dates as YYYY-MM-DD, and times with their offset or converted to UTC",
			DE: "Daten als YYYY-MM-DD senden und Zeiten mit ihrem Offset oder in UTC umgerechnet",
		},
		OperatorFix: Text{
			EN: "for a date such as 04/12/2026, day_first in the mapping says which number is the day",
			DE: "bei einem Datum wie 04/12/2026 bestimmt day_first im Mapping, welche Zahl der Tag ist",
		},
	},
	{
		Code: "datetime-not-iso", Severity: Error, AtRisk: true, Lowerable: true,
		Message: Text{EN: "the datetime is not ISO 8601", DE: "der Zeitpunkt ist nicht in ISO 8601"},
		Meaning: Text{
			EN: "A datetime field takes a Unix timestamp or ISO 8601, and nothing else. We can read this spelling, so the rule may be lowered.",
			DE: "Ein Datetime-Feld akzeptiert einen Unix-Timestamp oder ISO 8601 und sonst nichts. Wir können diese Schreibweise lesen; die Regel lässt sich deshalb herabstufen.",
		},
		Fix: Text{
			EN: "send ISO 8601 with the offset that applies at that time, or convert the time to UTC",
			DE: "ISO 8601 mit dem Offset senden, der zu dieser Zeit gilt, oder die Zeit in UTC umrechnen",
		},
	},
	{
		Code: "timestamp-suspect", Severity: Error, AtRisk: true, Lowerable: true,
		Message: Text{EN: "the number does not look like Unix seconds", DE: "die Zahl sieht nicht nach Unix-Sekunden aus"},
		Meaning: Text{
			EN: "A number counts as seconds since 1970. This one looks like milliseconds (10^11 or more) or like the digits of a date, or it would fall within three years of 1970, as a spreadsheet's number for a day does. When the rule is lowered we read it as what it looks like, if that is a whole date.",
			DE: "Eine Zahl gilt als Sekunden seit 1970. Diese sieht nach Millisekunden (ab 10^11) oder nach den Ziffern eines Datums aus, oder sie läge höchstens drei Jahre von 1970 entfernt, wie die Tageszahl einer Tabellenkalkulation. Ist die Regel herabgestuft, lesen wir sie als das, wonach sie aussieht, sofern das ein ganzes Datum ist.",
		},
		Fix: Text{EN: "send Unix seconds or ISO 8601", DE: "Unix-Sekunden oder ISO 8601 senden"},
	},
	{
		Code: "date-not-iso", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the date is not ISO 8601", DE: "das Datum ist nicht in ISO 8601"},
		Meaning: Text{
			EN: "Flyo takes any date that it can parse, and does not say which those are. It may read this spelling differently, or not at all.",
			DE: "Flyo akzeptiert jedes Datum, das es parsen kann, sagt aber nicht, welche das sind. Diese Schreibweise liest es vielleicht anders oder gar nicht.",
		},
		Fix: Text{EN: "send YYYY-MM-DD", DE: "YYYY-MM-DD senden"},
	},
	{
		Code: "datetime-no-zone", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the datetime has no time zone", DE: "der Zeitpunkt hat keine Zeitzone"},
		Meaning: Text{
			EN: "We read it in the time zone that we assume for the feed, or in UTC. Flyo does not say which zone it assumes, so the time may be hours off.",
			DE: "Wir lesen ihn in der Zeitzone, die wir für den Feed annehmen, sonst in UTC. Flyo sagt nicht, welche Zone es annimmt; die Zeit kann um Stunden abweichen.",
		},
		Fix: Text{
			EN: "add the offset that applies at that time, which changes with daylight saving, or convert the time to UTC",
			DE: "den Offset anfügen, der zu dieser Zeit gilt und mit der Sommerzeit wechselt, oder die Zeit in UTC umrechnen",
		},
		OperatorFix: Text{
			EN: "set timezone in the config to the zone that the provider means",
			DE: "timezone in der Konfiguration auf die Zone setzen, die der Anbieter meint",
		},
	},
	{
		Code: "date-shifted", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the stored day is not the day as written", DE: "der gespeicherte Tag ist nicht der geschriebene"},
		Meaning: Text{
			EN: "A date field got an instant that falls on another day in the time zone that we assume for the feed.",
			DE: "Ein Datumsfeld hat einen Zeitpunkt erhalten, der in der für den Feed angenommenen Zeitzone auf einen anderen Tag fällt.",
		},
		Fix: Text{EN: "send the day that is meant, alone, as YYYY-MM-DD", DE: "den gemeinten Tag allein senden, als YYYY-MM-DD"},
	},
	{
		Code: "date-zone-dependent", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the day depends on the time zone", DE: "der Tag hängt von der Zeitzone ab"},
		Meaning: Text{
			EN: "A date field got an instant, such as a timestamp of Swiss midnight. It is not the same day as written, in UTC and in Zurich, and Flyo does not say which it takes.",
			DE: "Ein Datumsfeld hat einen Zeitpunkt erhalten, etwa den Timestamp einer Schweizer Mitternacht. Er ist wie geschrieben, in UTC und in Zürich nicht derselbe Tag, und Flyo sagt nicht, welchen es nimmt.",
		},
		Fix: Text{
			EN: "send the day that is meant, alone, as YYYY-MM-DD; cutting the time off a UTC value may give the day before",
			DE: "den gemeinten Tag allein senden, als YYYY-MM-DD; wer bei einem UTC-Wert nur die Uhrzeit abschneidet, erhält vielleicht den Vortag",
		},
		OperatorFix: Text{
			EN: "set timezone in the config to the zone in which the provider counts days",
			DE: "timezone in der Konfiguration auf die Zone setzen, in der der Anbieter die Tage zählt",
		},
	},
	{
		Code: "date-comma", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the time has a comma before its fraction", DE: "die Zeit hat ein Komma vor dem Bruchteil"},
		Meaning: Text{
			EN: "ISO 8601 allows that comma, but common parsers refuse it.",
			DE: "ISO 8601 erlaubt dieses Komma, aber verbreitete Parser lehnen es ab.",
		},
		Fix: Text{
			EN: "write a full stop before the fraction of a second",
			DE: "vor den Sekundenbruchteil einen Punkt setzen",
		},
	},
	{
		Code: "date-placeholder", Severity: Warning,
		Message: Text{EN: "the date looks like a placeholder", DE: "das Datum sieht nach einem Platzhalter aus"},
		Meaning: Text{
			EN: `The timestamps 0 and -1, 1753-01-01, 1899-12-30, 1900-01-01, the first instant of 1970 and the years 1 and 9999 usually mean "no date". They are stored as real dates.`,
			DE: `Die Timestamps 0 und -1, 1753-01-01, 1899-12-30, 1900-01-01, der erste Moment von 1970 und die Jahre 1 und 9999 bedeuten meist "kein Datum". Sie werden als echte Daten gespeichert.`,
		},
		Fix:         Text{EN: "send null when there is no date", DE: "null senden, wenn es kein Datum gibt"},
		OperatorFix: Text{EN: "list the value under the field's blank", DE: "den Wert unter blank des Felds aufführen"},
	},
}
