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
			EN: "send dates as YYYY-MM-DD, and times in UTC or with their offset",
			DE: "Daten als YYYY-MM-DD senden und Zeiten in UTC oder mit ihrem Offset",
		},
		OperatorFix: Text{
			EN: "for a date such as 04/12/2026, day_first in the mapping says which number is the day",
			DE: "bei einem Datum wie 04/12/2026 bestimmt day_first im Mapping, welche Zahl der Tag ist",
		},
	},
	{
		Code: "datetime-not-iso", Severity: Error, Lowerable: true,
		Message: Text{EN: "the datetime is not ISO 8601", DE: "der Zeitpunkt ist nicht in ISO 8601"},
		Meaning: Text{
			EN: "A datetime field takes a Unix timestamp or ISO 8601, and nothing else. We can read this spelling, so the rule may be lowered.",
			DE: "Ein Datetime-Feld akzeptiert einen Unix-Timestamp oder ISO 8601 und sonst nichts. Wir können diese Schreibweise lesen; die Regel lässt sich deshalb herabstufen.",
		},
		Fix: Text{EN: "send ISO 8601 in UTC", DE: "ISO 8601 in UTC senden"},
	},
	{
		Code: "timestamp-suspect", Severity: Error, Lowerable: true,
		Message: Text{EN: "the number does not look like Unix seconds", DE: "die Zahl sieht nicht nach Unix-Sekunden aus"},
		Meaning: Text{
			EN: "A number counts as seconds since 1970. This one looks like milliseconds (10^11 or more) or like YYYYMMDD, or in a CSV like a spreadsheet's number for a day. When the rule is lowered we read it that way.",
			DE: "Eine Zahl gilt als Sekunden seit 1970. Diese sieht nach Millisekunden (ab 10^11) oder nach YYYYMMDD aus, oder in einer CSV nach der Tageszahl einer Tabellenkalkulation. Ist die Regel herabgestuft, lesen wir sie so.",
		},
		Fix: Text{EN: "send Unix seconds or ISO 8601", DE: "Unix-Sekunden oder ISO 8601 senden"},
	},
	{
		Code: "date-not-iso", Severity: Warning,
		Message: Text{EN: "the date is not ISO 8601", DE: "das Datum ist nicht in ISO 8601"},
		Meaning: Text{
			EN: "Flyo takes any date that it can parse, and does not say which those are. It may read this spelling differently, or not at all.",
			DE: "Flyo akzeptiert jedes Datum, das es parsen kann, sagt aber nicht, welche das sind. Diese Schreibweise liest es vielleicht anders oder gar nicht.",
		},
		Fix: Text{EN: "send YYYY-MM-DD", DE: "YYYY-MM-DD senden"},
	},
	{
		Code: "datetime-no-zone", Severity: Warning,
		Message: Text{EN: "the datetime has no time zone", DE: "der Zeitpunkt hat keine Zeitzone"},
		Meaning: Text{
			EN: "We read it in the time zone that we assume for the feed, or in UTC. Flyo does not say which zone it assumes, so the time may be hours off.",
			DE: "Wir lesen ihn in der Zeitzone, die wir für den Feed annehmen, sonst in UTC. Flyo sagt nicht, welche Zone es annimmt; die Zeit kann um Stunden abweichen.",
		},
		Fix: Text{EN: "send UTC with a Z, or add the offset", DE: "UTC mit einem Z senden oder den Offset anfügen"},
		OperatorFix: Text{
			EN: "set timezone in the config to the zone that the provider means",
			DE: "timezone in der Konfiguration auf die Zone setzen, die der Anbieter meint",
		},
	},
	{
		Code: "date-shifted", Severity: Warning,
		Message: Text{EN: "the stored day is not the day as written", DE: "der gespeicherte Tag ist nicht der geschriebene"},
		Meaning: Text{
			EN: "A date field got an instant that falls on another day in the time zone that we assume for the feed.",
			DE: "Ein Datumsfeld hat einen Zeitpunkt erhalten, der in der für den Feed angenommenen Zeitzone auf einen anderen Tag fällt.",
		},
		Fix: Text{EN: "send the day alone, as YYYY-MM-DD", DE: "nur den Tag senden, als YYYY-MM-DD"},
	},
	{
		Code: "date-placeholder", Severity: Warning,
		Message: Text{EN: "the date looks like a placeholder", DE: "das Datum sieht nach einem Platzhalter aus"},
		Meaning: Text{
			EN: `The timestamp 0, the year 1 and the year 9999 usually mean "no date". They are stored as real dates.`,
			DE: `Der Timestamp 0, das Jahr 1 und das Jahr 9999 bedeuten meist "kein Datum". Sie werden als echte Daten gespeichert.`,
		},
		Fix: Text{EN: "send null when there is no date", DE: "null senden, wenn es kein Datum gibt"},
	},
}
