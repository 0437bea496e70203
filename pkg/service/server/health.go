package server

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/bus"
)

const (
	readyTimeout = 2 * time.Second
	healthEvery  = 2 * time.Second
)

// ready returns nil if the process has started, is not stopping, and can use the log. Shards
// that are down do not count against it, since extraction goes on without them.
func (s *Server) ready(ctx context.Context) error {
	if !s.serving.Load() {
		return fault.New(fault.Unavailable, "the server is starting or stopping")
	}
	if err := s.journal.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	return s.bus.Healthy(ctx)
}

// watchHealth returns gRPC's health service, which follows ready.
func (s *Server) watchHealth() *health.Server {
	service := health.NewServer()
	service.SetServingStatus(threshv1.ThreshService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	s.onStop(func() { cancel(); watching.Wait() })
	watching.Go(func() {
		for bus.Pause(ctx, healthEvery) {
			status := grpc_health_v1.HealthCheckResponse_SERVING
			if s.ready(ctx) != nil {
				status = grpc_health_v1.HealthCheckResponse_NOT_SERVING
			}
			service.SetServingStatus("", status)
			service.SetServingStatus(threshv1.ThreshService_ServiceDesc.ServiceName, status)
		}
	})
	return service
}

// failWhenClosed reports a connection that NATS has closed for good.
func (s *Server) failWhenClosed() {
	closed := s.bus.Conn.StatusChanged(nats.CLOSED)
	ctx, cancel := context.WithCancel(context.Background())
	s.onStop(cancel)
	go func() {
		select {
		case <-closed:
			s.fail(fault.New(fault.Unavailable, "NATS closed the connection for good"))
		case <-ctx.Done():
		}
	}()
}
