package formats

import "github.com/flyo-import/flyo-import/validate"

// What can be wrong with a table.
var (
	bareQuote = validate.Text{
		EN: `a cell has a " and is not in quotes`,
		DE: `eine Zelle enthält ein " und steht nicht in Anführungszeichen`,
	}
	openQuote = validate.Text{
		EN: `a quoted cell is not closed, or has a single " inside`,
		DE: `eine Zelle in Anführungszeichen endet nicht oder enthält ein einzelnes "`,
	}
	notUTF8 = validate.Text{
		EN: "the text is not UTF-8, probably Windows-1252 or Latin-1",
		DE: "der Text ist kein UTF-8, vermutlich Windows-1252 oder Latin-1",
	}
	noHeader      = validate.Text{EN: "there is no header row", DE: "es gibt keine Kopfzeile"}
	secondHeader  = validate.Text{EN: "the header comes again", DE: "die Kopfzeile kommt noch einmal"}
	lacksIDColumn = validate.Text{
		EN: `there are no rows, and no column "{1}" in: {2}`,
		DE: `es gibt keine Zeilen und keine Spalte "{1}" in: {2}`,
	}
	repeatedName = validate.Text{
		EN: `the header repeats the name "{1}", in columns {2} and {3}`,
		DE: `die Kopfzeile wiederholt den Namen "{1}", in den Spalten {2} und {3}`,
	}
	raggedRow = validate.Text{
		EN: "the row has {1:cell|cells}, and the header has {2}",
		DE: "die Zeile hat {1:Zelle|Zellen}, die Kopfzeile {2}",
	}
	looksLikeTitle = validate.Text{
		EN: "the first row looks like a title: it has fewer names than the next has cells",
		DE: "die erste Zeile sieht nach einem Titel aus: Sie hat weniger Namen als die nächste Zellen",
	}
	twoDelimiters = validate.Text{
		EN: "the header has two kinds of delimiter, as many of each",
		DE: "die Kopfzeile hat zwei Arten von Trennzeichen, gleich viele von beiden",
	}
	isHTML   = validate.Text{EN: "an HTML page", DE: "eine HTML-Seite"}
	isJSON   = validate.Text{EN: "this is JSON", DE: "das ist JSON"}
	isUTF16  = validate.Text{EN: "the text is UTF-16, not UTF-8", DE: "der Text ist UTF-16, nicht UTF-8"}
	isBinary = validate.Text{EN: "a {1} file, not text", DE: "eine {1}-Datei, kein Text"}
)

// What the provider can do.
var (
	fixEncoding = validate.Text{EN: `save the file as "CSV UTF-8"`, DE: `die Datei als "CSV UTF-8" speichern`}
	fixHeader   = validate.Text{
		EN: "send a header row, even when there are no rows",
		DE: "eine Kopfzeile senden, auch wenn es keine Zeilen gibt",
	}
	fixRepeatedName = validate.Text{EN: "give each column a name of its own", DE: "jeder Spalte einen eigenen Namen geben"}
	fixSecondHeader = validate.Text{
		EN: "keep only the first header when joining files",
		DE: "beim Zusammenfügen von Dateien nur die erste Kopfzeile behalten",
	}
	fixTitle = validate.Text{
		EN: "start the file with the header row, and name every column",
		DE: "die Datei mit der Kopfzeile beginnen und jede Spalte benennen",
	}
	fixDelimiters = validate.Text{
		EN: "put quotes around a name that has a comma or a semicolon in it",
		DE: "einen Namen, der ein Komma oder ein Semikolon enthält, in Anführungszeichen setzen",
	}
	fixHTML = validate.Text{
		EN: "give the URL of the file itself, not of a login or viewer page",
		DE: "die URL der Datei selbst angeben, nicht die einer Anmelde- oder Ansichtsseite",
	}
	fixJSON = validate.Text{
		EN: "send the CSV table, or say that the format has changed",
		DE: "die CSV-Tabelle senden oder mitteilen, dass das Format geändert hat",
	}
)

// What the operator can do.
var (
	setEncoding = validate.Text{
		EN: "name the file's encoding in source.encoding, such as {1}",
		DE: "die Kodierung der Datei in source.encoding nennen, etwa {1}",
	}
	setSkipRows = validate.Text{
		EN: "skip the lines above the header with source.skip_rows: {1}",
		DE: "die Zeilen über der Kopfzeile mit source.skip_rows: {1} überspringen",
	}
	maybeSkipRows = validate.Text{
		EN: "if line {1} is a title above the header, skip it with source.skip_rows",
		DE: "ist Zeile {1} ein Titel über der Kopfzeile, überspringt ihn source.skip_rows",
	}
	setDelimiter  = validate.Text{EN: "name the right one in source.delimiter", DE: "das richtige in source.delimiter nennen"}
	correctFormat = validate.Text{EN: "correct source.format", DE: "source.format korrigieren"}
)
