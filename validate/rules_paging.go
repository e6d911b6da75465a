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
			EN: "put more rows on a page, so that 100 pages hold them all; or raise source.max_pages and point Flyo at flyo-import serve",
			DE: "mehr Zeilen pro Seite senden, damit 100 Seiten für alle reichen; oder source.max_pages erhöhen und Flyo auf flyo-import serve richten",
		},
	},
	{
		Code: "page-cycle", Severity: Error, Clause: ClausePagination,
		Message: Text{EN: "a next link leads back to an earlier page", DE: "ein Next-Link führt zu einer früheren Seite zurück"},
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
			EN: "Flyo stops at the first empty page. We look one page further, and there are rows that it would never see.",
			DE: "Flyo hält bei der ersten leeren Seite an. Wir schauen eine Seite weiter; dort stehen Zeilen, die Flyo nie sähe.",
		},
		Fix: Text{
			EN: "filter the rows before splitting them into pages, so that only the last page can be empty",
			DE: "die Zeilen vor dem Aufteilen in Seiten filtern, damit nur die letzte Seite leer sein kann",
		},
	},
	{
		Code: "link-malformed", Severity: Error, Clause: ClausePagination,
		Message: Text{EN: "the next link cannot be parsed", DE: "der Next-Link ist nicht lesbar"},
		Meaning: Text{
			EN: "The Link header mentions a next page in a form that RFC 8288 (formerly RFC 5988) does not allow, so the read ends here.",
			DE: "Der Link-Header nennt eine nächste Seite in einer Form, die RFC 8288 (früher RFC 5988) nicht erlaubt; das Lesen endet deshalb hier.",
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
			EN: "X-Total-Count, X-WP-Total, X-Pagination-Total-Count or Content-Range names more rows than the pages hold. Set this rule to off if that header counts something else.",
			DE: "X-Total-Count, X-WP-Total, X-Pagination-Total-Count oder Content-Range nennt mehr Zeilen, als die Seiten enthalten. Diese Regel auf off setzen, wenn der Header etwas anderes zählt.",
		},
		Fix: Text{
			EN: `make every row reachable through Link headers with rel="next", within 100 pages`,
			DE: `alle Zeilen über Link-Header mit rel="next" erreichbar machen, in höchstens 100 Seiten`,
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
		Code: "link-relative", Severity: Warning, Clause: ClausePagination,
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
			EN: "This is typical of a server behind a proxy that writes its inner address. We follow the link, without the configured headers.",
			DE: "Das ist typisch für einen Server hinter einem Proxy, der seine innere Adresse einsetzt. Wir folgen dem Link, ohne die konfigurierten Header.",
		},
		Fix: Text{EN: "build next links from the public URL of the API", DE: "Next-Links aus der öffentlichen URL der API bilden"},
	},
}
