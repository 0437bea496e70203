package gateway

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/thresh-ie/thresh/pkg/fault"
)

// MaxRequestBytes bounds a gRPC message or an HTTP body. The largest document fits, in base64 too.
const MaxRequestBytes = 64 << 20

// The defaults of Limits.
const (
	DefaultCalls    = 256
	DefaultCallTime = 10 * time.Minute
)

// Limits bound the work that callers can ask of one gateway.
type Limits struct {
	Calls int           // calls at once, and as many streams again; more are refused
	Time  time.Duration // for one call; streams have no limit
}

const (
	// Reading a document takes several times its size, so large requests take turns.
	largeRequestBytes = 1 << 20
	largeBytesAtOnce  = 2 * MaxRequestBytes
	largeRequestWait  = 30 * time.Second

	maxListed = 1000
)

// takeTurn waits until there is memory to work on a request. Call done when the work ends.
func (g *Gateway) takeTurn(ctx context.Context, request proto.Message) (done func(), err error) {
	size := min(int64(proto.Size(request)), MaxRequestBytes)
	if size < largeRequestBytes {
		return func() {}, nil
	}
	waiting, cancel := context.WithTimeout(ctx, largeRequestWait)
	defer cancel()
	if g.largeBytes.Acquire(waiting, size) != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fault.New(fault.Overloaded, "too many large requests are in progress; try again shortly")
	}
	return func() { g.largeBytes.Release(size) }, nil
}

// listLimit checks a request's limit, where zero means fallback.
func listLimit(limit int32, fallback int) (int, error) {
	switch {
	case limit < 0 || limit > maxListed:
		return 0, fault.New(fault.BadRequest, "limit is %d, and must be from 1 to %d", limit, maxListed)
	case limit == 0:
		return fallback, nil
	}
	return int(limit), nil
}
