package gateway

import (
	"context"
	"errors"
	"runtime"
	"time"

	"go.uber.org/zap"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/access"
	"github.com/thresh-ie/thresh/pkg/service/internal/budget"
)

// call is one request on its way through a transport.
type call struct {
	protocol    string // grpc or rest
	method      string // the RPC's name
	stream      bool
	credentials access.Credentials

	// serve sets the rest.
	grant  *access.Grant
	permit *permit
	abort  context.CancelCauseFunc // ends a stream with an error; nil for other calls
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// serve identifies the caller, runs handle, and counts the call. handle reads the request, and
// must then have the call admitted by its port before it does any work.
func (g *Gateway) serve(ctx context.Context, c *call, handle func(context.Context) error) (err error) {
	began := time.Now()
	defer func() {
		g.metrics.observe(c, err, time.Since(began))
		if err != nil && reasonOf(err) == fault.Internal {
			g.logger.Error("a call failed", zap.String("method", c.method), zap.Error(err))
		}
	}()
	c.grant, err = g.guard.Identify(c.credentials)
	if err != nil {
		return err
	}
	if g.draining.Err() != nil {
		return errDraining
	}
	c.permit = g.newPermit(c.stream)
	defer c.permit.close()
	ctx, cancel := g.bound(context.WithValue(ctx, callKey{}, c), c)
	defer cancel()
	defer g.recoverInto(&err, c)
	err = handle(ctx)
	if cause, aborted := errors.AsType[*fault.Error](context.Cause(ctx)); aborted && err != nil {
		return cause
	}
	return err
}

// bound ends a call at the time limit, and a stream when the gateway drains.
func (g *Gateway) bound(ctx context.Context, c *call) (context.Context, func()) {
	if !c.stream {
		return context.WithTimeout(ctx, g.limits.Time)
	}
	ctx, c.abort = context.WithCancelCause(ctx)
	stop := context.AfterFunc(g.draining, func() { c.abort(errDraining) })
	return ctx, func() {
		stop()
		c.abort(nil)
	}
}

// recoverInto, when deferred, turns a panic into an error.
func (g *Gateway) recoverInto(err *error, c *call) {
	value := recover()
	if value == nil {
		return
	}
	stack := zap.Stack("stack")
	if passed, ok := value.(budget.Panic); ok {
		value, stack = passed.Value, zap.ByteString("stack", passed.Stack)
	}
	cause, _ := value.(runtime.Error) // any other value might hold a document's text
	g.logger.Error("a call panicked", zap.String("method", c.method), zap.Error(cause), stack)
	*err = fault.New(fault.Crashed, "the request met a bug in Thresh; the server's log has the stack")
}

// allow refuses unless the caller has one of the scopes for the model.
func allow(ctx context.Context, model string, scopes ...access.Scope) error {
	return callOf(ctx).grant.Allow(model, scopes...)
}

// stillAllow is allow for each message of a stream, which may outlive its token.
func (g *Gateway) stillAllow(ctx context.Context, model string, scope access.Scope) error {
	grant, err := g.guard.Identify(callOf(ctx).credentials)
	if err != nil {
		return err
	}
	return grant.Allow(model, scope)
}

// allowExisting is allow, and also refuses a model that does not exist.
func (g *Gateway) allowExisting(ctx context.Context, model string, scope access.Scope) error {
	if err := allow(ctx, model, scope); err != nil {
		return err
	}
	_, err := g.journal.Settings(ctx, model)
	return err
}
