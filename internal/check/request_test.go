package check

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/validate"
)

func TestAFailedRequestGetsItsRuleAndCause(t *testing.T) {
	for _, c := range []struct {
		failure            httpx.Error
		page, file, detail string
	}{
		{httpx.Error{Cause: httpx.Status, Status: 404}, "request-failed", "file-unreachable", "404 Not Found"},
		{httpx.Error{Cause: httpx.Status, Status: 429}, "request-failed", "file-unverified", "429"},
		{httpx.Error{Cause: httpx.InvalidURL, Subject: "ftp://a"}, "url-invalid", "file-unreachable", "ftp://a"},
		{httpx.Error{Cause: httpx.Blocked, Subject: "10.0.0.1"}, "address-blocked", "address-blocked", "10.0.0.1"},
		{httpx.Error{Cause: httpx.TooLarge, Limit: 256 << 20}, "limit-exceeded", "limit-exceeded", "256 MiB"},
		{httpx.Error{Cause: httpx.TooManyRedirects}, "limit-exceeded", "limit-exceeded", "10 redirects"},
		{httpx.Error{Cause: httpx.Timeout, Subject: "30s"}, "request-failed", "file-unreachable", "timeout"},
		{httpx.Error{Cause: httpx.UnknownHost}, "request-failed", "file-unreachable", "DNS"},
		{httpx.Error{Cause: httpx.DNSFailure}, "request-failed", "file-unreachable", "DNS"},
		{httpx.Error{Cause: httpx.UntrustedCert}, "request-failed", "file-unreachable", "TLS"},
		{httpx.Error{Cause: httpx.WrongCertHost}, "request-failed", "file-unreachable", "TLS"},
		{httpx.Error{Cause: httpx.ExpiredCert}, "request-failed", "file-unreachable", "TLS"},
		{httpx.Error{Cause: httpx.Handshake}, "request-failed", "file-unreachable", "TLS"},
		{httpx.Error{Cause: httpx.Refused}, "request-failed", "file-unreachable", "refused"},
		{httpx.Error{Cause: httpx.Broken}, "request-failed", "file-unreachable", "broke"},
		{httpx.Error{Cause: httpx.BadEncoding, Subject: "gzip"}, "request-failed", "file-unreachable", "gzip"},
		{httpx.Error{Cause: httpx.Network, Subject: "no route"}, "request-failed", "file-unreachable", "no route"},
	} {
		for rule, want := range map[*validate.Rule]string{requestFailed: c.page, fileUnreachable: c.file} {
			p, ok := Request(rule, fmt.Errorf("wrapped: %w", &c.failure))
			require.True(t, ok)
			assert.Equal(t, want, p.Rule.Code)
			assert.Contains(t, p.Detail.In(validate.English), c.detail)
		}
	}
	_, ok := Request(requestFailed, context.Canceled)
	assert.False(t, ok, "not the source's doing")
}
