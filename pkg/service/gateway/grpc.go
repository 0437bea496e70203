package gateway

import (
	"context"
	"runtime"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/codec"
	"github.com/thresh-ie/thresh/pkg/service/access"
)

// NewGRPCServer returns a server with ThreshService registered.
func (g *Gateway) NewGRPCServer() *grpc.Server {
	options := []grpc.ServerOption{
		grpc.ForceServerCodecV2(codec.New()),
		grpc.MaxRecvMsgSize(MaxRequestBytes),
		grpc.MaxHeaderListSize(64 << 10),
		grpc.ConnectionTimeout(20 * time.Second),
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))), // they keep their grown stacks
		// Fixed windows spare each call the ping that would measure the link.
		grpc.StaticStreamWindowSize(2 << 20),
		grpc.StaticConnWindowSize(16 << 20),
		// Clients find new gateways only when they connect again. Open calls are not cut.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, MaxConnectionAge: 10 * time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
	if config := g.guard.ServerTLS(); config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	server := grpc.NewServer(options...)
	server.RegisterService(g.admitted(threshv1.ThreshService_ServiceDesc), g)
	return server
}

// admitted passes each handler through serve. An interceptor would run only after the
// request had been read into memory.
func (g *Gateway) admitted(service grpc.ServiceDesc) *grpc.ServiceDesc {
	service.Methods, service.Streams = slices.Clone(service.Methods), slices.Clone(service.Streams)
	for i, method := range service.Methods {
		service.Methods[i].Handler = func(server any, ctx context.Context, decode func(any) error, next grpc.UnaryServerInterceptor) (reply any, err error) {
			c := &call{protocol: "grpc", method: method.MethodName, credentials: grpcCredentials(ctx)}
			err = g.serve(ctx, c, func(ctx context.Context) error {
				reply, err = method.Handler(server, ctx, decode, next)
				return err
			})
			return reply, statusOf(err)
		}
	}
	for i, method := range service.Streams {
		service.Streams[i].Handler = func(server any, stream grpc.ServerStream) error {
			c := &call{protocol: "grpc", method: method.StreamName, stream: true, credentials: grpcCredentials(stream.Context())}
			return statusOf(g.serve(stream.Context(), c, func(ctx context.Context) error {
				return method.Handler(server, streamWithContext{stream, ctx})
			}))
		}
	}
	return &service
}

func grpcCredentials(ctx context.Context) (c access.Credentials) {
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		c.Authorization = values[0]
	}
	if caller, ok := peer.FromContext(ctx); ok {
		if info, ok := caller.AuthInfo.(credentials.TLSInfo); ok {
			c.TLS = &info.State
		}
	}
	return c
}

type streamWithContext struct {
	grpc.ServerStream
	ctx context.Context
}

func (s streamWithContext) Context() context.Context { return s.ctx }
