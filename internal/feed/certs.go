package feed

import (
	"crypto/x509"
	"fmt"

	"github.com/flyo-import/flyo-import/internal/config"
)

// ReadCerts returns the system's certificates together with those in a PEM file.
func ReadCerts(path string) (*x509.CertPool, error) {
	pem, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s has no certificate in PEM form (-----BEGIN CERTIFICATE-----)", path)
	}
	return pool, nil
}

// trustedRoots returns those of the flag, or else those of the config. nil stands for the system's.
func trustedRoots(cfg *config.Config, ofFlag *x509.CertPool) (*x509.CertPool, error) {
	if ofFlag != nil {
		return ofFlag, nil
	}
	path, err := cfg.CACert.Get()
	if path == "" || err != nil {
		return nil, err
	}
	roots, err := ReadCerts(path)
	if err != nil {
		return nil, fmt.Errorf("%s: source.ca_cert: %w", cfg.Path, err)
	}
	return roots, nil
}
