package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/thresh-ie/thresh/pkg/fault"
)

// Limits on one response, after decompression.
const (
	maxResponseBytes = 16 << 20
	maxRetryAfter    = 24 * time.Hour
)

// fetcher gets feeds and pages. Only a host that the user named may be private.
type fetcher struct {
	named, linked *http.Transport
	timeout       time.Duration
	userAgent     string
}

func newFetcher(check func(address string) error, timeout time.Duration, userAgent string) *fetcher {
	transport := func(dialer *net.Dialer) *http.Transport {
		// With no proxy, since the dialer must see the address of the host itself.
		return &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxIdleConns: 64, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 256 << 10}
	}
	guarded := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return check(address) }}
	return &fetcher{named: transport(&net.Dialer{}), linked: transport(guarded), timeout: timeout, userAgent: userAgent}
}

func (f *fetcher) close() {
	f.named.CloseIdleConnections()
	f.linked.CloseIdleConnections()
}

// router chooses a transport for each request, and so for each redirect too.
type router struct {
	*fetcher
	namedHost string
}

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.namedHost != "" && strings.EqualFold(request.URL.Hostname(), r.namedHost) {
		return r.named.RoundTrip(request)
	}
	return r.linked.RoundTrip(request)
}

type response struct {
	status  int // 200 or 304
	header  http.Header
	address string // after redirects
	content []byte
}

// statusError is any other response.
type statusError struct {
	status     int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))
}

// get fetches a URL. Its errors leave the URL out, since that may hold a secret.
func (f *fetcher) get(ctx context.Context, address, namedHost string, header http.Header) (*response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fault.New(fault.BadDocument, "the link is not a URL")
	}
	request.Header = header
	request.Header.Set("User-Agent", f.userAgent)
	web := http.Client{Transport: router{f, namedHost}, Timeout: f.timeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.Header.Del("Referer"); len(via) > 10 {
			return fault.New(fault.BadDocument, "more than 10 redirects")
		}
		return nil
	}}
	reply, err := web.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusNotModified {
		return nil, &statusError{reply.StatusCode, retryAfter(reply.Header.Get("Retry-After"), time.Now())}
	}
	content, err := io.ReadAll(io.LimitReader(reply.Body, maxResponseBytes+1))
	if len(content) > maxResponseBytes {
		return nil, fault.New(fault.TooLarge, "the response is larger than the limit of %d MiB", maxResponseBytes>>20)
	}
	return &response{reply.StatusCode, reply.Header, reply.Request.URL.String(), content}, err
}

// retryAfter reads a number of seconds or an HTTP date. Anything else is no wait.
func retryAfter(value string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if when, err := http.ParseTime(value); err == nil {
		return min(max(when.Sub(now), 0), maxRetryAfter)
	}
	return 0
}

// isLasting says whether the same request would fail again.
func isLasting(err error) bool {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.status < 500 && refusal.status != http.StatusTooManyRequests && refusal.status != http.StatusRequestTimeout
	}
	return errors.Is(err, errNotPublic) || fault.ReasonOf(err) != fault.Internal
}
