package access

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// ServerTLS returns a new configuration for a listener, or nil without a certificate. Under
// mutual TLS its handshake demands a client certificate.
func (g *Guard) ServerTLS() *tls.Config {
	if g.certificate == nil {
		return nil
	}
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return new(g.certificate.current()), nil
		},
	}
	if g.clientCAs != nil {
		config.ClientCAs, config.ClientAuth = g.clientCAs, tls.RequireAndVerifyClientCert
	}
	return config
}

// ClientTLS returns a configuration that trusts the authorities in caFile, or the system's if
// it is empty, and presents the certificate if one is named.
func ClientTLS(caFile, certFile, keyFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if (certFile == "") != (keyFile == "") {
		return nil, errors.New("a client certificate and its key go together")
	}
	if caFile != "" {
		authorities, err := readAuthorities(caFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = authorities
	}
	if certFile != "" {
		if _, err := readKeyPair(certFile, keyFile); err != nil {
			return nil, err
		}
		// Each handshake reads the files, so that a reconnection finds a renewed certificate.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := readKeyPair(certFile, keyFile)
			return &pair, err
		}
	}
	return config, nil
}

func readKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return pair, fmt.Errorf("read the certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	return pair, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read certificate authorities: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}
