package journal

import (
	"context"
	"time"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/bus"
)

// patience outlasts the election of a new leader.
const patience = 20 * time.Second

// retry repeats a step while it fails as Unavailable, within patience.
func retry(ctx context.Context, step func() error) error {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := step()
		if fault.ReasonOf(err) != fault.Unavailable || time.Now().After(deadline) || !bus.Pause(ctx, pause) {
			return err
		}
	}
}

// request runs one call to JetStream, within a timeout of its own.
func request[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
	defer cancel()
	return call(ctx)
}

// timed is request for a call that has no result.
func timed(ctx context.Context, call func(context.Context) error) error {
	_, err := request(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

// insist retries a timed call.
func insist(ctx context.Context, call func(context.Context) error) error {
	return retry(ctx, func() error { return bus.Classify(timed(ctx, call)) })
}
