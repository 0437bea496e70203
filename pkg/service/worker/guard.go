package worker

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/pipeline"
	"github.com/thresh-ie/thresh/pkg/service/queue"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// maxAttempts is how many recorded attempts may end in a worker's death: one with the message's
// neighbours, and two alone.
const maxAttempts = 3

// guard finds the message that kills a worker in a way that cannot be recovered from, such as
// running out of memory or stack.
//
// A new message is simply processed. One that may have been tried before has its attempt
// recorded first, and the record is cleared if the worker lives. A message with an attempt on
// record is processed while nothing else is, so that no neighbour takes the blame.
//
// JetStream's count of deliveries cannot serve: it rises for a whole batch, and an embedded
// server that dies with the worker forgets it.
type guard struct {
	*pipeline.Pipeline
	attempts *scan.Bucket
	started  time.Time
	alone    sync.RWMutex // held for reading during all guarded work
}

func newGuard(p *pipeline.Pipeline) *guard {
	return &guard{Pipeline: p, attempts: scan.NewBucket(p.Bus, p.Bus.Attempts), started: time.Now()}
}

// run does work for each delivery, and returns each one's failure.
func (g *guard) run(ctx context.Context, stream jetstream.Stream, name string, deliveries []*queue.Delivery, work func(i int) error) ([]error, error) {
	failures := make([]error, len(deliveries))
	try := func(i int) { failures[i] = g.Safely(func() error { return work(i) }) }
	suspects, err := g.runTogether(ctx, stream, name, deliveries, try)
	for _, i := range suspects {
		if err != nil {
			break
		}
		var deadly bool
		if deadly, err = g.runAlone(ctx, stream, name, deliveries[i].Sequence, func() { try(i) }); deadly {
			failures[i] = fault.New(fault.Crashed, "a worker died each time that it processed this message")
		}
	}
	return failures, err
}

// runTogether tries the deliveries that have no attempt on record, and returns the others.
func (g *guard) runTogether(ctx context.Context, stream jetstream.Stream, name string, deliveries []*queue.Delivery, try func(i int)) (suspects []int, err error) {
	g.alone.RLock()
	defer g.alone.RUnlock()
	var recorded []uint64
	if slices.ContainsFunc(deliveries, func(d *queue.Delivery) bool { return d.Repeated || d.Stored.Before(g.started) }) {
		err := g.change(ctx, stream, name, func(attempts map[uint64]int) {
			suspects, recorded = nil, nil
			for i, d := range deliveries {
				if attempts[d.Sequence] > 0 {
					suspects = append(suspects, i)
				} else {
					attempts[d.Sequence], recorded = 1, append(recorded, d.Sequence)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for i := range deliveries {
		if _, suspect := slices.BinarySearch(suspects, i); !suspect {
			try(i)
		}
	}
	return suspects, g.close(ctx, stream, name, recorded...)
}

func (g *guard) runAlone(ctx context.Context, stream jetstream.Stream, name string, sequence uint64, try func()) (deadly bool, err error) {
	g.alone.Lock()
	defer g.alone.Unlock()
	err = g.change(ctx, stream, name, func(attempts map[uint64]int) {
		if deadly = attempts[sequence] >= maxAttempts; !deadly {
			attempts[sequence]++
		}
	})
	if deadly || err != nil {
		return deadly, err
	}
	try()
	return false, g.close(ctx, stream, name, sequence)
}

// close clears the record of messages.
func (g *guard) close(ctx context.Context, stream jetstream.Stream, name string, sequences ...uint64) error {
	if len(sequences) == 0 {
		return nil
	}
	return g.change(ctx, stream, name, func(attempts map[uint64]int) {
		for _, sequence := range sequences {
			delete(attempts, sequence)
		}
	})
}

// change edits the record of a model's messages on a stream: their attempts by sequence.
func (g *guard) change(ctx context.Context, stream jetstream.Stream, name string, edit func(attempts map[uint64]int)) error {
	return g.attempts.Change(ctx, bus.Identity(stream)+"."+name, func(value []byte, _ bool) ([]byte, error) {
		var attempts map[uint64]int
		if json.Unmarshal(value, &attempts) != nil || attempts == nil {
			attempts = map[uint64]int{} // a lost record costs only more attempts
		}
		edit(attempts)
		return json.Marshal(attempts)
	})
}
