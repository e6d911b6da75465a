package validate

// Rules for fields of any type, and for text.
var fieldRules = []*Rule{
	{
		Code: "required-empty", Severity: Error,
		Message: Text{EN: "a required value is empty", DE: "ein Pflichtwert ist leer"},
		Meaning: Text{
			EN: "The mapping marks this field as required, and the value is absent, null, or blank once tags are removed.",
			DE: "Das Mapping verlangt dieses Feld, und der Wert fehlt, ist null oder nach dem Entfernen der Tags leer.",
		},
		Fix: Text{
			EN: "send the real value in every row, and no filler such as a dash",
			DE: "in jeder Zeile den wirklichen Wert senden, keinen Platzhalter wie einen Strich",
		},
	},
	{
		Code: "value-type", Severity: Error,
		Message: Text{EN: "not a single value", DE: "kein einzelner Wert"},
		Meaning: Text{
			EN: "An object or array stands where one text, date, URL or id belongs. An id cannot be true or false either.",
			DE: "Wo ein Text, ein Datum, eine URL oder eine ID hingehört, steht ein Objekt oder Array. Eine ID kann auch nicht true oder false sein.",
		},
		Fix: Text{
			EN: "send one string or number",
			DE: "einen einzelnen String oder eine Zahl senden",
		},
		OperatorFix: Text{
			EN: "map a value inside it, such as venue.name, or a list, such as tags.*, or use the type raw",
			DE: "einen Wert darin mappen, etwa venue.name, oder eine Liste wie tags.*, oder den Typ raw verwenden",
		},
	},
	{
		Code: "number-invalid", Severity: Error,
		Message: Text{EN: "a value is not a number", DE: "ein Wert ist keine Zahl"},
		Meaning: Text{
			EN: "A number field takes digits, with separators for thousands and a fraction. A unit is refused, and so is 1,250, which can be read in two ways.",
			DE: "Ein Zahlenfeld nimmt Ziffern, mit Trennzeichen für Tausender und Bruchteil. Eine Einheit wird abgelehnt, ebenso 1,250, das sich auf zwei Arten lesen lässt.",
		},
		Fix: Text{
			EN: "send a JSON number, with any unit or remark in a field of its own, or null when there is no number",
			DE: "eine JSON-Zahl senden, Einheit oder Bemerkung in einem eigenen Feld, oder null, wenn es keine Zahl gibt",
		},
		OperatorFix: Text{
			EN: "remove a unit or currency with a transform, or keep the value with type: text; blank is only for values such as n/a",
			DE: "Einheit oder Währung mit transform entfernen oder den Wert mit type: text behalten; blank ist nur für Werte wie n/a",
		},
	},
	{
		Code: "boolean-invalid", Severity: Error,
		Message: Text{EN: "a value is neither true nor false", DE: "ein Wert ist weder wahr noch falsch"},
		Meaning: Text{
			EN: "A boolean field takes true, false, 1 and 0, and the words for yes and no in English, German, French and Italian.",
			DE: "Ein Wahrheitsfeld nimmt true, false, 1 und 0 sowie die Wörter für ja und nein auf Englisch, Deutsch, Französisch und Italienisch.",
		},
		Fix: Text{
			EN: "send true or false, or null when it is not known",
			DE: "true oder false senden, oder null, wenn es nicht bekannt ist",
		},
		OperatorFix: Text{
			EN: "turn other words into true or false with a transform; blank is only for values such as n/a",
			DE: "andere Wörter mit transform in true oder false umwandeln; blank ist nur für Werte wie n/a",
		},
	},
	{
		Code: "transform-failed", Severity: Error,
		Message: Text{EN: "a row could not be reshaped", DE: "eine Zeile liess sich nicht umformen"},
		Meaning: Text{
			EN: "The program that reshapes the rows before they are mapped failed on this one, or went over a limit. What the row would have become is not known, so nothing is pruned.",
			DE: "Das Programm, das die Zeilen vor dem Mapping umformt, ist an dieser gescheitert oder hat eine Grenze überschritten. Was aus der Zeile geworden wäre, ist unbekannt; deshalb wird nichts gelöscht.",
		},
		Fix: Text{
			EN: "check whether this row has the same keys and types as the others",
			DE: "prüfen, ob diese Zeile dieselben Schlüssel und Typen hat wie die anderen",
		},
		OperatorFix: Text{
			EN: "make transform handle such a row; flyo-import preview shows what it gives",
			DE: "transform für eine solche Zeile anpassen; flyo-import preview zeigt, was dabei herauskommt",
		},
	},
	{
		Code: "lookup-failed", Severity: Error,
		Message: Text{
			EN: "a record that a row refers to could not be fetched",
			DE: "ein Datensatz, auf den eine Zeile verweist, liess sich nicht abrufen",
		},
		Meaning: Text{
			EN: "The row is completed from a second URL, and that request failed or gave no JSON. What the row would have become is not known, so nothing is pruned.",
			DE: "Die Zeile wird aus einer zweiten URL ergänzt, und diese Anfrage ist gescheitert oder hat kein JSON geliefert. Was aus der Zeile geworden wäre, ist unbekannt; deshalb wird nichts gelöscht.",
		},
		Fix: Text{
			EN: "answer that URL with JSON, or send null in the row when the record no longer exists",
			DE: "diese URL mit JSON beantworten oder in der Zeile null senden, wenn es den Datensatz nicht mehr gibt",
		},
		OperatorFix: Text{EN: "check the url and the headers under lookups", DE: "url und headers unter lookups prüfen"},
	},
	{
		Code: "field-absent", Severity: Warning,
		Message: Text{EN: "no row has this path", DE: "keine Zeile hat diesen Pfad"},
		Meaning: Text{
			EN: "The mapping names a path that is in no row. It may be mistyped, or the provider may have renamed it.",
			DE: "Das Mapping nennt einen Pfad, den keine Zeile hat. Vielleicht ist er vertippt, oder der Anbieter hat ihn umbenannt.",
		},
		Fix: Text{
			EN: "send the key in every row, or say what it is called now",
			DE: "den Schlüssel in jeder Zeile senden oder mitteilen, wie er jetzt heisst",
		},
		OperatorFix: Text{
			EN: "correct the path in the mapping",
			DE: "den Pfad im Mapping korrigieren",
		},
	},
	{
		Code: "fields-unchecked", Severity: Warning,
		Message: Text{EN: "some keys were not checked", DE: "einige Schlüssel wurden nicht geprüft"},
		Meaning: Text{
			EN: "Types are inferred from the first rows, and for a limited number of keys. These keys come only later, are past that limit, or are numbers that differ from row to row, so their dates and files were not checked.",
			DE: "Die Typen werden aus den ersten Zeilen abgeleitet, und nur für eine begrenzte Zahl von Schlüsseln. Diese Schlüssel kommen erst später, liegen jenseits der Grenze oder sind von Zeile zu Zeile andere Nummern; ihre Datumswerte und Dateien wurden nicht geprüft.",
		},
		Fix: Text{
			EN: "send the same keys in every row, with null where there is no value",
			DE: "in jeder Zeile dieselben Schlüssel senden, mit null, wo es keinen Wert gibt",
		},
		OperatorFix: Text{
			EN: "write a mapping with the fields that you need, and lint with that",
			DE: "ein Mapping mit den nötigen Feldern schreiben und damit prüfen",
		},
	},
	{
		Code: "column-late", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the key is missing from the first row", DE: "der Schlüssel fehlt in der ersten Zeile"},
		Meaning: Text{
			EN: "Flyo learns the columns from the first object alone, so it may not offer this one for mapping.",
			DE: "Flyo erkennt die Spalten allein am ersten Objekt und bietet diese deshalb vielleicht nicht zum Mappen an.",
		},
		Fix: Text{
			EN: "send every key in every row, with null where there is no value",
			DE: "jeden Schlüssel in jeder Zeile senden, mit null, wo es keinen Wert gibt",
		},
	},
	{
		Code: "field-unstable", Severity: Warning,
		Message: Text{EN: "the value changed between two reads", DE: "der Wert hat sich zwischen zwei Abrufen geändert"},
		Meaning: Text{
			EN: "On a second read, the field had another value moments later. Every import would update these rows.",
			DE: "Beim zweiten Abruf hatte das Feld kurz darauf einen anderen Wert. Jeder Import würde diese Zeilen aktualisieren.",
		},
		Fix: Text{
			EN: "change a value only when the record changes",
			DE: "einen Wert nur ändern, wenn sich der Datensatz ändert",
		},
		OperatorFix: Text{
			EN: "leave the field out of the mapping",
			DE: "das Feld aus dem Mapping weglassen",
		},
	},
	{
		Code: "text-lost", Severity: Warning, AtRisk: true,
		Message: Text{EN: "removing tags may remove text", DE: "beim Entfernen der Tags kann Text verloren gehen"},
		Meaning: Text{
			EN: "Flyo removes HTML tags. A < that starts no known tag, as in <info@example.org> or <12, can take text with it, and elements such as <script> go with their content.",
			DE: "Flyo entfernt HTML-Tags. Ein <, das kein bekanntes Tag beginnt, wie in <info@example.org> oder <12, kann Text mitnehmen; Elemente wie <script> verschwinden samt Inhalt.",
		},
		Fix: Text{
			EN: "send plain text or well-formed tags, and put an ordinary space after a < that is meant literally",
			DE: "reinen Text oder wohlgeformte Tags senden und nach einem wörtlich gemeinten < ein gewöhnliches Leerzeichen setzen",
		},
	},
	{
		Code: "text-glued", Severity: Warning,
		Message: Text{EN: "removing tags joins two words or numbers", DE: "das Entfernen der Tags verbindet zwei Wörter oder Zahlen"},
		Meaning: Text{
			EN: "Nothing takes the place of a removed tag, so <p>One</p><p>Two</p> is stored as OneTwo, and 10<sup>3</sup> as 103.",
			DE: "An die Stelle eines entfernten Tags tritt nichts; <p>Eins</p><p>Zwei</p> wird als EinsZwei gespeichert und 10<sup>3</sup> als 103.",
		},
		Fix: Text{
			EN: "send plain text, or put a line break beside each block tag and <br>",
			DE: "reinen Text senden oder neben jedes Block-Tag und <br> einen Zeilenumbruch setzen",
		},
		OperatorFix: Text{EN: "html: text on the field keeps them apart", DE: "html: text im Feld hält sie auseinander"},
	},
	{
		Code: "text-entities", Severity: Warning, AtRisk: true,
		Message: Text{EN: "the text has HTML entities", DE: "der Text enthält HTML-Entities"},
		Meaning: Text{
			EN: "Flyo escapes text. We decode entities first; Flyo may not, and readers would then see &amp; for &.",
			DE: "Flyo maskiert Text. Wir dekodieren Entities zuerst; Flyo tut das vielleicht nicht, und Leser sähen dann &amp; statt &.",
		},
		Fix: Text{
			EN: "send the characters themselves: & and ü, not &amp; and &uuml;; a < needs a space after it, or it is taken for a tag",
			DE: "die Zeichen selbst senden: & und ü statt &amp; und &uuml;; nach einem < muss ein Leerzeichen stehen, sonst gilt es als Tag",
		},
	},
	{
		Code: "text-mojibake", Severity: Warning,
		Message: Text{EN: "the text looks encoded twice", DE: "der Text scheint doppelt kodiert"},
		Meaning: Text{
			EN: "Sequences such as Ã¼ arise when UTF-8 is read as Latin-1 and encoded again. They are stored as they are.",
			DE: "Folgen wie Ã¼ entstehen, wenn UTF-8 als Latin-1 gelesen und erneut kodiert wird. Sie werden unverändert gespeichert.",
		},
		Fix: Text{
			EN: "read the text as UTF-8 where it is kept, and encode it only once",
			DE: "den Text an seiner Quelle als UTF-8 lesen und nur einmal kodieren",
		},
	},
	{
		Code: "text-damaged", Severity: Warning,
		Message: Text{
			EN: "the text has a character that stands for a lost one",
			DE: "der Text enthält ein Zeichen, das für ein verlorenes steht",
		},
		Meaning: Text{
			EN: "U+FFFD and the controls U+0080 to U+009F arise when text is read in the wrong encoding. They are stored as they are.",
			DE: "U+FFFD und die Steuerzeichen U+0080 bis U+009F entstehen, wenn Text in der falschen Kodierung gelesen wird. Sie werden unverändert gespeichert.",
		},
		Fix: Text{
			EN: "read the text in the encoding that it is kept in, and restore the character; only removing it would misspell the word",
			DE: "den Text in der Kodierung lesen, in der er abgelegt ist, und das Zeichen wiederherstellen; es nur zu entfernen, verfälscht das Wort",
		},
	},
	{
		Code: "text-not-string", Severity: Warning, AtRisk: true,
		Message: Text{
			EN: "a text field has a boolean or a huge number",
			DE: "ein Textfeld enthält einen Wahrheitswert oder eine riesige Zahl",
		},
		Meaning: Text{
			EN: "We store it as it is spelled. Flyo may store 1 for true and nothing for false, and round an integer that does not fit into 64 bits.",
			DE: "Wir speichern den Wert, wie er geschrieben ist. Flyo speichert vielleicht 1 für true und nichts für false und rundet eine Ganzzahl, die nicht in 64 Bit passt.",
		},
		Fix: Text{
			EN: "send null when there is no value, and otherwise the text that readers should see",
			DE: "null senden, wenn es keinen Wert gibt, und sonst den Text, den Leser sehen sollen",
		},
		OperatorFix: Text{
			EN: "use the type boolean, or blank: [false] if false means that there is no value",
			DE: "den Typ boolean verwenden, oder blank: [false], wenn false für keinen Wert steht",
		},
	},
}
