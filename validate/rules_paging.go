package validate

// Rules for getting from page to page.
var pagingRules = []*Rule{
	{
		Code: "page-limit", Severity: Error, Clause: ClausePagination,
		Message: Text{EN: "the feed has more pages than Flyo reads", DE: "der Feed hat mehr Seiten, als Flyo liest"},
		Meaning: Text{
			EN: "Flyo reads at most 100 pages and drops the rest without a word.",
			DE: "Flyo liest höchstens 100 Seiten und lässt den Rest kommentarlos weg.",
		},
		Fix: Text{
			EN: "put more rows on a page, so that 100 pages hold them all",
			DE: "mehr Zeilen pro Seite senden, damit 100 Seiten für alle reichen",
		},
		OperatorFix: Text{
			EN: "raise source.max_pages, and point Flyo at flyo-import serve",
			DE: "source.max_pages erhöhen und Flyo auf flyo-import serve richten",
		},
	},
	{
		Code: "page-cycle", Severity: Error, Clause: ClausePagination,
		Message: Text{EN: "the paging leads back to an earlier page", DE: "das Blättern führt zu einer früheren Seite zurück"},
		Meaning: Text{
			EN: "Flyo stops only at a link to the same page, so it would go round this loop up to its page limit. We stop at once and count each row once.",
			DE: "Flyo hält nur bei einem Link auf dieselbe Seite an und würde diese Schleife bis zum Seitenlimit durchlaufen. Wir halten sofort an und zählen jede Zeile einmal.",
		},
		Fix: Text{
			EN: "link each page to the one after it, and send no next link on the last",
			DE: "jede Seite auf die folgende verlinken und auf der letzten keinen Next-Link senden",
		},
	},
	{
		Code: "page-gap", Severity: Error, Clause: ClausePagination,
		Message: Text{EN: "rows follow an empty page", DE: "auf eine leere Seite folgen Zeilen"},
		Meaning: Text{
			EN: "Flyo stops at the first empty page. We look behind up to 5 empty pages, and there are rows that it would never see.",
			DE: "Flyo hält bei der ersten leeren Seite an. Wir schauen hinter bis zu 5 leere Seiten; dort stehen Zeilen, die Flyo nie sähe.",
		},
		Fix: Text{
			EN: "filter the rows before splitting them into pages, so that only the last page can be empty",
			DE: "die Zeilen vor dem Aufteilen in Seiten filtern, damit nur die letzte Seite leer sein kann",
		},
	},
	{
		Code: "link-malformed", Severity: Error, Clause: ClausePagination,
		Message: Text{EN: "the next page has no link that can be followed", DE: "zur nächsten Seite führt kein brauchbarer Link"},
		Meaning: Text{
			EN: "The response mentions a next page, but not in a Link header as RFC 8288 (formerly RFC 5988) defines it, so the read ends here.",
			DE: "Die Antwort nennt eine nächste Seite, aber nicht in einem Link-Header nach RFC 8288 (früher RFC 5988); das Lesen endet deshalb hier.",
		},
		Fix: Text{
			EN: `write it as Link: <https://api.example.com/events?page=2>; rel="next", with commas between links`,
			DE: `so schreiben: Link: <https://api.example.com/events?page=2>; rel="next", mit Kommas zwischen den Links`,
		},
	},
	{
		Code: "total-mismatch", Severity: Error, Lowerable: true, Clause: ClausePagination,
		Message: Text{EN: "fewer rows came than the source advertises", DE: "es kamen weniger Zeilen, als die Quelle ankündigt"},
		Meaning: Text{
			EN: "A header such as X-Total-Count, or a total beside the rows, names more rows than the pages hold.",
			DE: "Ein Header wie X-Total-Count oder eine Gesamtzahl neben den Zeilen nennt mehr Zeilen, als die Seiten enthalten.",
		},
		Fix: Text{
			EN: `make every row reachable through Link headers with rel="next", within 100 pages`,
			DE: `alle Zeilen über Link-Header mit rel="next" erreichbar machen, in höchstens 100 Seiten`,
		},
		OperatorFix: Text{
			EN: "if the source has more pages, flyo-import init finds how to read them; if the number counts something else, set source.total, or this rule to off",
			DE: "hat die Quelle weitere Seiten, findet flyo-import init heraus, wie sie zu lesen sind; zählt die Zahl etwas anderes, source.total setzen oder diese Regel auf off",
		},
	},
	{
		Code: "pages-unfollowed", Severity: Error, Lowerable: true, Clause: ClausePagination,
		Message: Text{
			EN: "there are more pages than were read",
			DE: "es gibt mehr Seiten, als gelesen wurden",
		},
		Meaning: Text{
			EN: "A page count, a flag, a cursor or a partial response shows that more rows exist, and no Link header leads to them. Flyo would import only the pages that it reaches.",
			DE: "Eine Seitenzahl, ein Flag, ein Cursor oder eine Teilantwort zeigt, dass es weitere Zeilen gibt, und kein Link-Header führt zu ihnen. Flyo würde nur die Seiten importieren, die es erreicht.",
		},
		Fix: Text{
			EN: `on every page but the last, send a Link header with rel="next" and the full URL of the next page`,
			DE: `auf jeder Seite ausser der letzten einen Link-Header mit rel="next" und der vollständigen URL der nächsten Seite senden`,
		},
		OperatorFix: Text{
			EN: "say how to reach the next page in source.paging or source.next; flyo-import init tries to find that out",
			DE: "in source.paging oder source.next angeben, wie die nächste Seite zu erreichen ist; flyo-import init versucht das herauszufinden",
		},
	},
	{
		Code: "end-unproven", Severity: Error, Lowerable: true,
		Message: Text{
			EN: "nothing shows that the source was read to its end",
			DE: "nichts zeigt, dass die Quelle bis zum Ende gelesen wurde",
		},
		Meaning: Text{
			EN: "The body stops in the middle of a line, and only the closing connection ends it. A whole file and one that was cut off would look the same, so its last row is invalid too.",
			DE: "Der Body hört mitten in einer Zeile auf, und nur das Schliessen der Verbindung beendet ihn. Eine ganze und eine abgeschnittene Datei sähen gleich aus; deshalb ist auch die letzte Zeile ungültig.",
		},
		Fix: Text{
			EN: "send a Content-Length header or chunked encoding, and end the last line with a line break",
			DE: "einen Header Content-Length oder Chunked Encoding senden und die letzte Zeile mit einem Zeilenumbruch beenden",
		},
	},
	{
		Code: "credentials-dropped", Severity: Error, Lowerable: true, Clause: ClausePagination,
		Message: Text{
			EN: "a page was requested without the credentials",
			DE: "eine Seite wurde ohne die Zugangsdaten abgerufen",
		},
		Meaning: Text{
			EN: "A next link or a redirect leads to another scheme, host or port, and credentials are not sent there. Many APIs then answer with only their public rows.",
			DE: "Ein Next-Link oder eine Weiterleitung führt zu einem anderen Schema, Host oder Port, wohin keine Zugangsdaten gesendet werden. Viele APIs antworten dann nur mit ihren öffentlichen Zeilen.",
		},
		Fix: Text{
			EN: "keep next links and redirects on the scheme, host and port of the first page",
			DE: "Next-Links und Weiterleitungen auf Schema, Host und Port der ersten Seite halten",
		},
		OperatorFix: Text{
			EN: "source.paging stays on the configured URL; if those pages need no credentials, set this rule to off",
			DE: "source.paging bleibt bei der konfigurierten URL; brauchen diese Seiten keine Zugangsdaten, diese Regel auf off setzen",
		},
	},
	{
		Code: "self-link", Severity: Warning, Clause: ClausePagination,
		Message: Text{EN: "a page names itself as the next one", DE: "eine Seite nennt sich selbst als nächste"},
		Meaning: Text{
			EN: "Flyo stops here. That is harmless on the last page, and loses rows if the link was meant to advance.",
			DE: "Flyo hält hier an. Auf der letzten Seite ist das harmlos; sollte der Link weiterführen, gehen Zeilen verloren.",
		},
		Fix: Text{EN: "send no next link on the last page", DE: "auf der letzten Seite keinen Next-Link senden"},
	},
	{
		Code: "link-relative", Severity: Warning, AtRisk: true, Clause: ClausePagination,
		Message: Text{EN: "the next link is relative", DE: "der Next-Link ist relativ"},
		Meaning: Text{
			EN: "We resolve it against the page's URL. Flyo's contract shows absolute links only, so it may stop here.",
			DE: "Wir lösen ihn gegen die URL der Seite auf. Der Vertrag von Flyo zeigt nur absolute Links; Flyo könnte hier anhalten.",
		},
		Fix: Text{EN: "send the full URL in the Link header", DE: "im Link-Header die vollständige URL senden"},
	},
	{
		Code: "link-origin", Severity: Warning, Clause: ClausePagination,
		Message: Text{EN: "the next link changes scheme, host or port", DE: "der Next-Link wechselt Schema, Host oder Port"},
		Meaning: Text{
			EN: "This is typical of a server behind a proxy that writes its inner address. We follow the link, without our credentials.",
			DE: "Das ist typisch für einen Server hinter einem Proxy, der seine innere Adresse einsetzt. Wir folgen dem Link, ohne unsere Zugangsdaten.",
		},
		Fix: Text{EN: "build next links from the public URL of the API", DE: "Next-Links aus der öffentlichen URL der API bilden"},
	},
}
