package access

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// Loopback reports whether a host, with no port, can mean only this machine.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	return address.IsLoopback()
}

// CheckAPI refuses to serve gRPC or HTTP beyond loopback without credentials.
func (g *Guard) CheckAPI(address string) error {
	return g.checkListen(address, !g.Open(), "--tokens or --tls-client-ca")
}

// CheckNATS refuses to serve NATS beyond loopback without a password or client certificates.
func (g *Guard) CheckNATS(address string, password bool) error {
	return g.checkListen(address, password || g.clientCAs != nil, "--nats-user with a password, or --tls-client-ca")
}

func (g *Guard) checkListen(address string, credentials bool, flags string) error {
	host, _, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return fmt.Errorf("expected HOST:PORT: %w", err)
	case Loopback(host):
		return nil
	case !credentials:
		return fmt.Errorf("listening on %s, beyond loopback, needs credentials: give %s", address, flags)
	case g.certificate == nil && !g.plaintext:
		return fmt.Errorf("listening on %s without TLS would expose credentials and documents: "+
			"give --tls-cert and --tls-key, or --plaintext if something else encrypts the traffic", address)
	}
	return nil
}
