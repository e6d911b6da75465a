package formats

import "github.com/flyo-import/flyo-import/validate"

// What can be wrong with an XML document.
var (
	emptyBody      = validate.Text{EN: "the body is empty", DE: "der Body ist leer"}
	noRoot         = validate.Text{EN: "the document has no element", DE: "das Dokument hat kein Element"}
	textBeforeRoot = validate.Text{
		EN: "text stands where the document should start: {1}",
		DE: "wo das Dokument beginnen sollte, steht Text: {1}",
	}
	textAfterRoot = validate.Text{
		EN: "text follows the end of the document: {1}",
		DE: "nach dem Ende des Dokuments folgt Text: {1}",
	}
	secondRoot = validate.Text{
		EN: "a second root element starts: <{1}>",
		DE: "ein zweites Wurzelelement beginnt: <{1}>",
	}
	secondDeclaration = validate.Text{
		EN: "an XML declaration comes after the first element",
		DE: "nach dem ersten Element steht eine XML-Deklaration",
	}
	strayDirective = validate.Text{
		EN: "<!{1}> comes after the first element",
		DE: "<!{1}> steht nach dem ersten Element",
	}
	cutInElement = validate.Text{
		EN: "the document is cut off: <{1}> from line {2} is not closed",
		DE: "das Dokument bricht ab: <{1}> aus Zeile {2} wird nicht geschlossen",
	}
	cutInMarkup = validate.Text{
		EN: "the document is cut off inside a tag or a comment",
		DE: "das Dokument bricht in einem Tag oder Kommentar ab",
	}
	closesOther = validate.Text{
		EN: "</{1}> comes while <{2}> from line {3} is still open",
		DE: "</{1}> kommt, während <{2}> aus Zeile {3} noch offen ist",
	}
	closesNothing  = validate.Text{EN: "</{1}> closes no element", DE: "</{1}> schliesst kein Element"}
	attributeTwice = validate.Text{EN: `<{1}> has the attribute "{2}" twice`, DE: `<{1}> hat das Attribut "{2}" zweimal`}
	bareAmpersand  = validate.Text{EN: `the & in "{1}" is not escaped`, DE: `das & in "{1}" ist nicht maskiert`}
	bareBracket    = validate.Text{EN: "a < is not escaped", DE: "ein < ist nicht maskiert"}
	unknownEntity  = validate.Text{
		EN: "the entity {1} is not known; entities from a DTD are never expanded or fetched",
		DE: "die Entität {1} ist unbekannt; Entitäten aus einer DTD werden nie aufgelöst oder geladen",
	}
	controlCharacter = validate.Text{EN: "XML does not allow the character {1}", DE: "XML erlaubt das Zeichen {1} nicht"}
	unknownEncoding  = validate.Text{
		EN: `the declaration names the unknown encoding "{1}"`,
		DE: `die Deklaration nennt die unbekannte Kodierung "{1}"`,
	}
	badSyntax   = validate.Text{EN: "the parser stops with: {1}", DE: "der Parser bricht ab mit: {1}"}
	noElementAt = validate.Text{
		EN: `there is no element at "{1}" below <{2}>`,
		DE: `unter <{2}> steht kein Element "{1}"`,
	}
	noElementButMessage = validate.Text{
		EN: `there are no rows, and the body says "{1}"`,
		DE: `es gibt keine Zeilen, und der Body meldet "{1}"`,
	}
	notAFeed = validate.Text{
		EN: "<{1}> is neither RSS nor Atom, so the place of its rows is not known",
		DE: "<{1}> ist weder RSS noch Atom; wo die Zeilen stehen, ist daher unbekannt",
	}
)

// The limits that a document can exceed.
var (
	nestedTooDeep = validate.Text{EN: "nesting deeper than {1} levels", DE: "mehr als {1} Verschachtelungsebenen"}
	tokenIsHuge   = validate.Text{
		EN: "one text, tag or comment is over 32 MiB",
		DE: "ein Text, Tag oder Kommentar ist grösser als 32 MiB",
	}
	tooManyElements = validate.Text{
		EN: "one row has over {1:} elements and attributes",
		DE: "eine Zeile hat mehr als {1:} Elemente und Attribute",
	}
	tooMuchAround = validate.Text{
		EN: "the differently named elements outside the rows take over 8 MiB",
		DE: "die verschieden benannten Elemente ausserhalb der Zeilen belegen mehr als 8 MiB",
	}
)

// What the provider can do.
var (
	fixNoRoot = validate.Text{
		EN: "send a root element, even when there are no rows",
		DE: "ein Wurzelelement senden, auch wenn es keine Zeilen gibt",
	}
	fixOneRoot = validate.Text{
		EN: "send one document, with all rows inside one root element",
		DE: "ein einziges Dokument senden, mit allen Zeilen in einem Wurzelelement",
	}
	fixOnlyXML = validate.Text{
		EN: "send nothing but the XML; write notices and warnings to the server's log",
		DE: "nichts als das XML senden; Hinweise und Warnungen ins Log des Servers schreiben",
	}
	fixCut = validate.Text{
		EN: "send the whole document; look for a time or memory limit that ends the export early",
		DE: "das ganze Dokument senden; prüfen, ob eine Zeit- oder Speichergrenze den Export vorzeitig beendet",
	}
	fixEscape = validate.Text{
		EN: "write & as &amp; and < as &lt;, also in a URL",
		DE: "& als &amp; und < als &lt; schreiben, auch in einer URL",
	}
	fixEntity = validate.Text{
		EN: "write the text itself in place of the entity",
		DE: "statt der Entität den Text selbst schreiben",
	}
	fixControl = validate.Text{
		EN: "remove control characters from the text",
		DE: "Steuerzeichen aus dem Text entfernen",
	}
	fixXMLEncoding = validate.Text{
		EN: "send UTF-8, or name the true encoding in the XML declaration",
		DE: "UTF-8 senden oder die tatsächliche Kodierung in der XML-Deklaration nennen",
	}
	fixXMLNotJSON = validate.Text{
		EN: "send the XML document, or say that the format has changed",
		DE: "das XML-Dokument senden oder mitteilen, dass sich das Format geändert hat",
	}
	fixUnpacked = validate.Text{
		EN: "send the XML document itself, not an archive of it",
		DE: "das XML-Dokument selbst senden, kein Archiv davon",
	}
	fixElementsAt = validate.Text{
		EN: `send each row as an element at "{1}"`,
		DE: `jede Zeile als Element unter "{1}" senden`,
	}
	fixElements = validate.Text{
		EN: "say which element holds a row",
		DE: "mitteilen, welches Element eine Zeile enthält",
	}
)
