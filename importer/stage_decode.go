package importer

import (
	"cmp"
	"errors"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/envelope"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/paging"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

// Take checks a page and processes its rows. A page that is not ok has been
// reported, counts for nothing and should end the read.
func (in *Intake) Take(page Page) (rows int, ok bool, err error) {
	body, bom, hasBOM := check.BOM(page.Body)
	page.Body = body
	if hasBOM {
		in.Warn(bom, page)
	}
	in.run.findings.Checked(validate.ClauseArray)
	scanned, isArray := in.front().mapper().Scan(page.Body)
	if !isArray {
		in.refuseBody(page)
		return 0, false, nil
	}
	switch p, row := in.checkFirstRow(scanned); {
	case p == nil:
	case p.Rule != emptyArray || !in.run.coverage.allowEmpty:
		in.refuse(*p, page, check.Place{Row: row})
		return 0, false, nil
	case page.Number == 1:
		in.Warn(emptyArray.Because(flyoRefusesEmpty).FixedBy(fixNoRows), page)
	}
	if scanned.Rows == 0 {
		return 0, true, nil
	}
	in.pages = page.Number
	in.rows += scanned.Rows
	in.largest = max(in.largest, len(page.Body))
	page.URL = in.run.redactor.URL(page.URL)
	err = in.front().take(page, scanned)
	in.showProgress()
	if errors.Is(err, errReadEnded) {
		return 0, false, nil
	}
	return scanned.Rows, true, err
}

// refuse reports why a page gives no rows.
func (in *Intake) refuse(p validate.Problem, page Page, at check.Place) {
	at.Incomplete = true
	at.Clause = validate.ClauseArray
	in.report(p, page, at)
}

// refuseBody reports a body that is not an array of objects.
func (in *Intake) refuseBody(page Page) {
	p, row := check.Diagnose(page.Body)
	in.refuse(p, page, check.Place{Row: row})
	if p.Rule == notArray {
		hasRows := len(envelope.FindRows(page.Body)) > 0
		in.reportProviderError(envelope.Read(envelope.Response{JSON: page.Body}), hasRows, page)
	}
}

var (
	noRowFound       = validate.Text{EN: "no row was found", DE: "keine Zeile gefunden"}
	flyoRefusesEmpty = validate.Text{
		EN: "we take that for a feed without rows, but Flyo itself refuses an empty array",
		DE: "wir nehmen das als Feed ohne Zeilen, aber Flyo selbst lehnt ein leeres Array ab",
	}
	fixNoRows = validate.Text{
		EN: "nothing, if there really are no records now",
		DE: "nichts, wenn es zurzeit wirklich keine Datensätze gibt",
	}
	bodyIsEmpty    = validate.Text{EN: "the body is []", DE: "der Body ist []"}
	firstRowIsBare = validate.Text{EN: "the first row is {}", DE: "die erste Zeile ist {}"}
	providerSays   = validate.Text{EN: `the body says "{1}"`, DE: `der Body meldet "{1}"`}
	rowMayBeCut    = validate.Text{
		EN: "the connection closed in the middle of this line",
		DE: "die Verbindung wurde mitten in dieser Zeile geschlossen",
	}
)

// checkFirstRow returns what is wrong with the start of the feed, and the row that is at fault, if any is.
func (in *Intake) checkFirstRow(scanned mapping.Page) (p *validate.Problem, row int) {
	switch {
	case in.rows > 0 || in.run.coverage.mayBeEmpty():
		return nil, 0
	case scanned.Rows == 0 && in.run.about.Bridged:
		return new(emptyArray.Because(noRowFound)), 0
	case scanned.Rows == 0:
		return new(emptyArray.Because(bodyIsEmpty)), 0
	case !scanned.FirstKeys:
		return new(noColumns.Because(firstRowIsBare)), 1
	}
	return nil, 0
}

// providerMessage returns the error that a response reports, or nothing. Errors beside rows may be about single ones.
func (in *Intake) providerMessage(facts envelope.Facts, hasRows bool) string {
	switch {
	case in.isOff(providerError):
		return ""
	case hasRows:
		return facts.Failure
	}
	return cmp.Or(facts.Failure, facts.Errors)
}

func (in *Intake) reportProviderError(facts envelope.Facts, hasRows bool, page Page) (reported bool) {
	message := in.providerMessage(facts, hasRows)
	if message != "" {
		in.Fail(providerError.Because(providerSays, message), page)
	}
	return message != ""
}

// TakeDecoded is [Intake.Take] for a page that a format has read. It closes the body.
func (in *Intake) TakeDecoded(page Page, body *Decoded) (rows int, ok bool, err error) {
	return in.receive(in.newArrival(page, paging.Page{}, body))
}

// An arrival is a page with all that its response said.
type arrival struct {
	page     Page
	decoded  *Decoded // nil for the contract's array
	response paging.Page
	facts    envelope.Facts
}

func (in *Intake) newArrival(page Page, response paging.Page, decoded *Decoded) *arrival {
	response.Number = page.Number
	if decoded != nil {
		response.JSON = decoded.Body
		response.RowsAt = decoded.RowsAt
		response.Next = decoded.Next
	}
	a := &arrival{page: page, decoded: decoded, response: response, facts: response.Facts()}
	// null may be an empty list or a failure. Only a page that also says what is next is the former.
	if a.lacksRows() && string(jsonx.At(decoded.Body, decoded.RowsAt)) == jsonx.Null && in.namesNext(decoded.Body) {
		decoded.Problem = nil
	}
	return a
}

func (in *Intake) namesNext(body []byte) bool {
	path := cmp.Or(in.run.about.Paging.Next, in.run.about.Paging.From)
	return path != "" && jsonx.At(body, path) != nil
}

// lacksRows is true of valid JSON that has nothing where its rows belong.
func (a *arrival) lacksRows() bool {
	d := a.decoded
	if d == nil || d.Problem == nil || d.Body == nil {
		return false
	}
	rows := d.Body
	if d.RowsAt != "" && d.RowsAt != envelope.Body {
		rows = jsonx.At(d.Body, d.RowsAt)
	}
	for range jsonx.Members(rows) {
		return false
	}
	return rows == nil || rows[0] == 'n' || jsonx.IsObject(rows)
}

// receive takes a page's rows, and enters what it says about the whole in the tally.
func (in *Intake) receive(a *arrival) (rows int, ok bool, err error) {
	defer a.decoded.close()
	if a.decoded == nil {
		rows, ok, err = in.Take(a.page)
	} else {
		rows, ok, err = in.takeDecoded(a)
	}
	if ok {
		a.response.Rows = rows
		in.tally.Add(&a.response, a.facts)
	}
	return rows, ok, err
}

var errBadPart = errors.New("the part was refused")

func (in *Intake) takeDecoded(a *arrival) (rows int, ok bool, err error) {
	page, body := a.page, a.decoded
	hasRows := body.Problem == nil && body.Rows > 0
	if in.reportProviderError(a.facts, hasRows, page) && !hasRows {
		return 0, false, nil
	}
	showsEnd := body.JSON || body.ShowsEnd
	mayBeCut := page.CutLine > 0 && !showsEnd && !in.isOff(endUnproven)
	switch {
	case mayBeCut && !hasRows && (body.Problem == nil || body.Line == page.CutLine):
		in.report(endUnproven.Because(rowMayBeCut), page, check.Place{Line: page.CutLine, Incomplete: true})
		return 0, false, nil
	case body.Problem != nil:
		in.refuse(*body.Problem, page, check.Place{Line: body.Line})
		return 0, false, nil
	case !hasRows:
		page.Body = []byte("[]")
		return in.Take(page)
	case mayBeCut:
		in.hasGap = true
		page.cutRow = page.Offset + body.Rows
	}
	for _, doubt := range body.Doubts {
		in.report(doubt.Problem, page, check.Place{Line: doubt.Line})
	}
	if !body.JSON || body.RowsAt != "" {
		in.noteBreach(validate.ClauseArray)
	}
	err = body.Parts(func(array []byte, notes []Note) error {
		page.Body, page.Notes = array, notes
		taken, ok, err := in.Take(page)
		page.Offset += taken
		if !ok {
			return errBadPart
		}
		return err
	})
	if errors.Is(err, errBadPart) {
		return page.Offset, false, nil
	}
	return page.Offset, true, err
}
