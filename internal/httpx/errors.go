package httpx

import (
	"compress/flate"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
)

// A Cause is why a request failed.
type Cause string

// The causes, and what Error.Subject holds for each.
const (
	InvalidURL       Cause = "invalid URL"                 // the URL
	Blocked          Cause = "private address"             // the address
	UnknownHost      Cause = "unknown host"                // the host
	DNSFailure       Cause = "DNS failure"                 // the host
	Refused          Cause = "connection refused"          // host and port
	Broken           Cause = "connection broken"           // nothing
	Timeout          Cause = "timeout"                     // its length
	UntrustedCert    Cause = "untrusted TLS certificate"   // the host
	WrongCertHost    Cause = "TLS certificate of another"  // the host
	ExpiredCert      Cause = "expired TLS certificate"     // the host
	Handshake        Cause = "TLS handshake failed"        // the library's words
	BadEncoding      Cause = "body is not the gzip stated" // nothing
	Network          Cause = "network error"               // the library's words
	Status           Cause = "status"                      // nothing
	TooLarge         Cause = "body too large"              // nothing
	TooManyRedirects Cause = "too many redirects"          // nothing
)

// An Error is a failed request. It holds nothing that varies between two runs
// against the same server, such as a local port.
type Error struct {
	Cause   Cause
	Subject string
	Status  int   // with Status
	Limit   int64 // with TooLarge

	retryAfter string
}

func (e *Error) Error() string {
	switch {
	case e.Cause == Status:
		return fmt.Sprintf("status %d %s", e.Status, http.StatusText(e.Status))
	case e.Subject == "" || e.Cause == InvalidURL:
		return string(e.Cause)
	}
	return string(e.Cause) + ": " + e.Subject
}

func (e *Error) transient() bool {
	switch e.Cause {
	case DNSFailure, Refused, Broken, Timeout, Network:
		return true
	case Status:
		return e.Status == http.StatusTooManyRequests || http.StatusBadGateway <= e.Status && e.Status <= http.StatusGatewayTimeout
	default:
		return false
	}
}

func classify(err error, target *url.URL) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return &Error{Cause: UnknownHost, Subject: dns.Name}
		}
		return &Error{Cause: DNSFailure, Subject: dns.Name}
	}
	if failure := classifyTLS(err, target.Hostname()); failure != nil {
		return failure
	}
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case is[flate.CorruptInputError](err), errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return &Error{Cause: BadEncoding}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return &Error{Cause: Broken}
	case isOp && op.Op == "proxyconnect":
		return &Error{Cause: Network, Subject: op.Error()}
	case errors.Is(err, syscall.ECONNREFUSED):
		return &Error{Cause: Refused, Subject: target.Host}
	case isOp:
		return &Error{Cause: Network, Subject: op.Err.Error()}
	}
	return &Error{Cause: Network, Subject: err.Error()}
}

func classifyTLS(err error, host string) *Error {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case is[x509.HostnameError](err):
		return &Error{Cause: WrongCertHost, Subject: host}
	case isInvalid && invalid.Reason == x509.Expired:
		return &Error{Cause: ExpiredCert, Subject: host}
	case is[*tls.CertificateVerificationError](err):
		return &Error{Cause: UntrustedCert, Subject: host}
	case is[tls.RecordHeaderError](err):
		return &Error{Cause: Handshake, Subject: err.Error()}
	case isOp && op.Op == "remote error":
		return &Error{Cause: Handshake, Subject: op.Err.Error()}
	}
	return nil
}

func is[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}
