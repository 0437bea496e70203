package ingest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"

	"github.com/thresh-ie/thresh/pkg/service/access"
)

// DefaultMailboxInterval is how often a mailbox is looked at when no news of it comes.
const DefaultMailboxInterval = time.Minute

// Mailbox is a folder on an IMAP server.
type Mailbox struct {
	// URL is imaps://user@host/folder, or imap://… for STARTTLS. The default folder is INBOX.
	URL  string
	User string // if the URL has none
	// Secret returns the password, or with OAuth the access token. It is called at each
	// connection, so that a token can be renewed.
	Secret func() (string, error)
	OAuth  bool
	TLS    *tls.Config // nil trusts the system's authorities
	// NoTLS leaves out STARTTLS, for a server on this machine.
	NoTLS    bool
	Since    time.Time // if set, mail that arrived before this day is left
	Interval time.Duration
}

// account is a mailbox's URL, taken apart.
type account struct {
	user, host, port, folder string
	startTLS                 bool
}

func (m Mailbox) account() (account, error) {
	u, err := url.Parse(m.URL)
	if err != nil || u.Scheme != "imap" && u.Scheme != "imaps" || u.Hostname() == "" {
		return account{}, errors.New("a mailbox is named like imaps://ana@mail.example.org/INBOX")
	}
	a := account{
		user: cmp.Or(u.User.Username(), m.User), host: strings.ToLower(u.Hostname()), port: cmp.Or(u.Port(), "993"),
		folder: strings.Trim(u.Path, "/"), startTLS: u.Scheme == "imap",
	}
	if a.startTLS {
		a.port = cmp.Or(u.Port(), "143")
	}
	if a.folder == "" || strings.EqualFold(a.folder, "INBOX") {
		a.folder = "INBOX"
	}
	switch _, hasPassword := u.User.Password(); {
	case hasPassword:
		return a, errors.New("other users can see a password in the URL: give it in a file or a variable")
	case a.user == "":
		return a, errors.New("the mailbox needs a user, as in imaps://ana@mail.example.org")
	case u.Fragment != "" || u.RawQuery != "":
		return a, errors.New("in a folder's name, write # as %23 and ? as %3F")
	case m.NoTLS && (!a.startTLS || !access.Loopback(a.host)):
		return a, errors.New("only an imap:// server on this machine may be read without TLS")
	}
	return a, nil
}

// String leaves out a usual port, so that the place outlasts a move from STARTTLS to TLS.
func (a account) String() string {
	server := strings.TrimSuffix(strings.TrimSuffix(net.JoinHostPort(a.host, a.port), ":993"), ":143")
	return "imap://" + a.user + "@" + server + "/" + a.folder
}

// How long a server may take. The library waits for ever for the start of a reply.
const (
	commandTime = 2 * time.Minute
	fetchTime   = 15 * time.Minute
)

// session is one connection.
type session struct {
	*imapclient.Client
	conn    net.Conn
	newMail chan struct{}
}

// within ends the connection if commands do not finish in time.
func (s *session) within(limit time.Duration, commands func() error) error {
	timer := time.AfterFunc(limit, func() { s.conn.Close() })
	err := commands()
	if !timer.Stop() {
		return fmt.Errorf("the mail server did not answer within %v", limit)
	}
	return err
}

// connect logs in. The connection ends with ctx.
func (m Mailbox) connect(ctx context.Context, a account) (*session, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(a.host, a.port))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	s := &session{conn: conn, newMail: make(chan struct{}, 1)}
	options := &imapclient.Options{
		TLSConfig: cmp.Or(m.TLS.Clone(), &tls.Config{MinVersion: tls.VersionTLS12}),
		UnilateralDataHandler: &imapclient.UnilateralDataHandler{Mailbox: func(*imapclient.UnilateralDataMailbox) {
			select {
			case s.newMail <- struct{}{}:
			default:
			}
		}},
	}
	options.TLSConfig.ServerName = a.host
	return s, s.within(commandTime, func() (err error) {
		switch {
		case m.NoTLS:
			s.Client = imapclient.New(conn, options)
		case a.startTLS:
			s.Client, err = imapclient.NewStartTLS(conn, options)
		default:
			secure := tls.Client(conn, options.TLSConfig)
			if err = secure.HandshakeContext(ctx); err == nil {
				s.Client = imapclient.New(secure, options)
			}
		}
		if err == nil {
			err = s.WaitGreeting()
		}
		if err != nil {
			return fmt.Errorf("connecting to %s: %w", a.host, err)
		}
		if err := m.logIn(s.Client, a.user); err != nil {
			return fmt.Errorf("logging in as %s: %w", a.user, err)
		}
		return nil
	})
}

func (m Mailbox) logIn(c *imapclient.Client, user string) error {
	secret, err := m.Secret()
	if err != nil {
		return err
	}
	switch caps := c.Caps(); {
	case c.State() == imap.ConnStateAuthenticated:
		return nil
	case m.OAuth && caps.Has(imap.AuthCap(sasl.OAuthBearer)):
		return c.Authenticate(sasl.NewOAuthBearerClient(&sasl.OAuthBearerOptions{Username: user, Token: secret}))
	case m.OAuth:
		return c.Authenticate(xoauth2{user, secret})
	case caps.Has(imap.AuthCap(sasl.Plain)):
		return c.Authenticate(sasl.NewPlainClient("", user, secret))
	}
	return c.Login(user, secret).Wait()
}

// xoauth2 is the forerunner of OAUTHBEARER, and all that Microsoft's servers take.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (mechanism string, response []byte, err error) {
	return "XOAUTH2", []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next answers a challenge, which describes a failure, with the empty line that ends the exchange.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }

// isOutage tells a failure of the network or of a busy server from a refusal.
func isOutage(err error) bool {
	if refusal, ok := errors.AsType[*imap.Error](err); ok {
		return isBusy(refusal)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, badToken := errors.AsType[*sasl.OAuthBearerError](err)
	return !untrusted && !notTLS && !badToken
}

func isBusy(refusal *imap.Error) bool {
	return refusal.Type == imap.StatusResponseTypeBye ||
		slices.Contains([]imap.ResponseCode{imap.ResponseCodeUnavailable, imap.ResponseCodeLimit, imap.ResponseCodeInUse, "THROTTLED", "OVERQUOTA"}, refusal.Code)
}
