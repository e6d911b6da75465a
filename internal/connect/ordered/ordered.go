// Package ordered is the source for a report that has to be ordered: ask for it,
// wait until it is ready, get its signed URL, and download it. Its rows are a delta.
package ordered

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/internal/pause"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/validate"
)

// The headers are for the service's three calls. A signed URL gets none, even on the same origin.
const service = "the report's service"

// How often a signed URL that was refused is asked for again.
const renewals = 2

// A Source orders one report for each read.
type Source struct {
	Report  *config.Report
	Login   httpx.Credential // for the origin of the request's URL
	Format  importer.Format
	Paging  importer.Paging // only its paths count: a report that has a next page is incomplete
	MaxSize int64
	Session *httpx.Session
	Window  Window // either end may be zero, for the one that the config gives
}

// Describe implements [importer.Source].
func (s Source) Describe() importer.Description {
	return importer.Description{Location: s.Report.Request.Raw, Header: s.Login.Header, Bridged: true, Delta: true, Paging: s.Paging}
}

// A refusal is an answer that ends the order.
type refusal struct{ validate.Problem }

func (r refusal) Error() string { return r.Detail.In(validate.English) }

func refused(detail validate.Text, args ...string) error {
	return refusal{reportFailed.Because(detail, args...)}
}

type order struct {
	Source
	client  *httpx.Client
	in      *importer.Intake
	id      string
	asking  string // the URL to blame for a failure
	cutLine int    // see [importer.Page]
}

// Read implements [importer.Source].
func (s Source) Read(ctx context.Context, in *importer.Intake) (importer.Stop, error) {
	s, _ = s.Since("")
	o := &order{Source: s, client: s.Session.Client(s.credentials()...), in: in}
	defer o.client.Close()
	in.Record("from", store.Stamp(s.Window.From))
	in.Record("to", store.Stamp(s.Window.To))

	rows, err := o.fetch(ctx)
	if err == nil {
		if _, ok, err := in.TakeDecoded(importer.Page{Number: 1, CutLine: o.cutLine}, rows); !ok || err != nil {
			return importer.StopInvalidPage, err
		}
		return importer.StopLastPage, nil
	}
	problem, theirs := check.Request(requestFailed, err)
	if answer, ok := errors.AsType[refusal](err); ok {
		problem = answer.Problem
	} else if !theirs {
		return "", err
	}
	in.Fail(problem, importer.Page{Number: 1, URL: o.asking})
	return importer.StopRequestFailed, nil
}

// credentials let the service's three calls reach it, and the first carry the login.
func (s Source) credentials() []httpx.Credential {
	login := s.Login
	login.Field = service
	credentials := []httpx.Credential{login}
	for _, url := range []config.URL{s.Report.Status, s.Report.Download} {
		credentials = append(credentials, httpx.Credential{URL: url.Raw, Masked: url.Masked, Field: service})
	}
	return credentials
}

func (o *order) fetch(ctx context.Context) (rows *importer.Decoded, err error) {
	body := []byte(o.fill(func(text string) string { return text }).Replace(string(o.Report.Body)))
	if o.id, err = o.ask(ctx, http.MethodPost, o.Report.Request, body, o.Report.IDPath); err != nil {
		return nil, err
	}
	o.in.Record("report_id", o.id)
	if err := o.await(ctx); err != nil {
		return nil, err
	}
	for try := 0; ; try++ {
		signed, err := o.ask(ctx, http.MethodGet, o.Report.Download, nil, o.Report.URLPath)
		if err != nil {
			return nil, err
		}
		rows, err = o.download(ctx, signed)
		// Stores of objects say "expired" with any of these.
		if expired := slices.Contains([]int{400, 401, 403, 410}, httpx.StatusOf(err)); !expired || try == renewals {
			return rows, err
		}
	}
}

func (o *order) fill(escape func(string) string) *strings.Replacer {
	from, to := store.Stamp(o.Window.From), store.Stamp(o.Window.To)
	return strings.NewReplacer("{{id}}", escape(o.id), "{{from}}", escape(from), "{{to}}", escape(to))
}

// ask makes one call of the service, and returns the value at a path of its answer.
func (o *order) ask(ctx context.Context, method string, url config.URL, body []byte, path string) (string, error) {
	o.asking = o.fill(httpx.Escape).Replace(url.Raw)
	target, err := httpx.Parse(o.asking)
	if err != nil {
		return "", err
	}
	request := httpx.JSON(method, target, body)
	request.Scope = service
	request.Follow = true
	request.Once = method == http.MethodPost // a second order would be a second report
	reply, err := o.client.Call(ctx, request)
	if err != nil {
		return "", err
	}
	answer, _, _ := check.BOM(reply.Body)
	if !jsonx.Valid(answer) {
		return "", refused(answerIsNoJSON)
	}
	value := jsonx.At(answer, path)
	isSingleValue := string(value) != jsonx.Null && !jsonx.IsContainer(value)
	if text := jsonx.String(value); isSingleValue && text != "" {
		return text, nil
	}
	var keys []string
	for key := range jsonx.Members(answer) {
		keys = append(keys, key)
	}
	return "", refused(answerLacksValue, path, strings.Join(keys, ", "))
}

func (o *order) await(ctx context.Context) error {
	for deadline := time.Now().Add(o.Report.Timeout); ; {
		state, err := o.ask(ctx, http.MethodGet, o.Report.Status, nil, o.Report.StatePath)
		switch {
		case err != nil || slices.Contains(o.Report.Ready, state):
			return err
		case slices.Contains(o.Report.Failed, state):
			return refused(reportHasState, o.id, state)
		case time.Now().After(deadline):
			return refused(reportTakesTooLong, o.id, state, o.Report.Timeout.String())
		}
		o.in.Waiting(o.id + " " + state)
		if err := pause.For(ctx, min(o.Report.Every, time.Until(deadline))); err != nil {
			return err
		}
	}
}

func (o *order) download(ctx context.Context, signed string) (rows *importer.Decoded, err error) {
	// The whole query is a credential, whatever its parameters are called.
	var query string
	o.asking, query, _ = strings.Cut(signed, "?")
	o.Session.Redactor().ShortLived(query)
	target, err := httpx.Parse(signed)
	if err != nil {
		return nil, &httpx.Error{Cause: httpx.InvalidURL, Subject: o.asking}
	}
	result, err := o.client.Do(ctx, httpx.Request{URL: target, Streamed: true}, func(r *http.Response) (err error) {
		rows, err = o.Format.Decode(httpx.Limit(r.Body, o.MaxSize))
		return err
	})
	o.cutLine = result.CutLine
	return rows, err
}
