package importer

import (
	"strings"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/mapping"
	"github.com/flyo-import/flyo-import/validate"
)

var (
	seemsEscaped = validate.Text{
		EN: "{1}; the URL holds &amp;, so it seems to be escaped for HTML",
		DE: "{1}; die URL enthält &amp; und scheint für HTML maskiert zu sein",
	}
	fixEscaped = validate.Text{EN: "send the URL with & in place of &amp;", DE: "die URL mit & statt &amp; senden"}
	fixOutage  = validate.Text{
		EN: "find out why the server failed, if that happens again",
		DE: "klären, warum der Server versagt hat, falls das wieder vorkommt",
	}
)

// judgeFile returns what is wrong with a file that has been requested, or nil. An error is not the file's fault.
func judgeFile(column *mapping.Column, url string, got *probe) (*validate.Problem, error) {
	var p validate.Problem
	var isWrong bool
	if got.err == nil {
		p, isWrong = got.content.Check(column.Type)
	} else if p, isWrong = check.Request(fileUnreachable, got.err); !isWrong {
		return nil, got.err
	}
	if !isWrong {
		if p, isWrong = got.content.CheckName(url); !isWrong {
			return nil, nil
		}
	}

	// We build such a URL, so Flyo never asks for it, and the archive tries it again. Its row may not come again.
	isOurs := column.URL != ""
	switch {
	case isOurs && p.Rule == fileUnreachable && httpx.MayPass(got.err):
		p.Rule = fileUnverified
		p = p.FixedBy(fixOutage)
	case strings.Contains(url, "&amp;") && !p.Ours && p.Rule != fileUnverified:
		p.Detail = around(seemsEscaped, p.Detail)
		p = p.FixedBy(fixEscaped)
	}
	return &p, nil
}
