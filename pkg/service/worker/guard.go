package worker

import (
	"context"
	"encoding/json"
	"maps"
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

// A message's recorded attempts say in what company it is tried next: after a death with its
// batch, in a small group; after a death in that, alone; and after two more, not at all.
const (
	afterBatch  = 1
	maxAttempts = 4
	groupSize   = 32
)

// guard finds the message that kills a worker in a way that cannot be recovered from, such as
// running out of memory or stack.
//
// A new message is simply processed. One that may have been tried before has its attempt
// recorded first, and the record is cleared if the worker lives. Messages with an attempt on
// record are processed while nothing else is, so that no other takes the blame. Most deaths have
// other causes, which is why a group comes first: each try costs two synced writes.
//
// JetStream's count of deliveries cannot serve: it rises for a whole batch, and an embedded
// server that dies with the worker forgets it.
type guard struct {
	*pipeline.Pipeline
	attempts *scan.Bucket
	started  time.Time
	alone    sync.RWMutex // held for reading during all guarded work

	mu        sync.Mutex
	uncleared map[string][]uint64 // by key: attempts that killed no one, and may still be on record
}

func newGuard(p *pipeline.Pipeline) *guard {
	return &guard{Pipeline: p, attempts: scan.NewBucket(p.Bus, p.Bus.Attempts), started: time.Now(), uncleared: map[string][]uint64{}}
}

// trial is the guarded work on some deliveries, which it knows by their indexes.
type trial struct {
	*guard
	stream     jetstream.Stream
	model      string
	deliveries []*queue.Delivery
	work       func(i int) error
	failures   []error
}

// run does work for each delivery, and returns each one's failure.
func (g *guard) run(ctx context.Context, stream jetstream.Stream, name string, deliveries []*queue.Delivery, work func(i int) error) ([]error, error) {
	t := trial{g, stream, name, deliveries, work, make([]error, len(deliveries))}
	rest := make([]int, len(deliveries))
	for i := range rest {
		rest[i] = i
	}
	if !slices.ContainsFunc(deliveries, func(d *queue.Delivery) bool { return d.Repeated || d.Stored.Before(g.started) }) {
		g.alone.RLock()
		defer g.alone.RUnlock()
		t.try(rest)
		return t.failures, nil
	}
	for _, round := range []struct {
		size, mostAttempts int
		lock               sync.Locker
	}{{len(rest), 0, g.alone.RLocker()}, {groupSize, afterBatch, &g.alone}, {1, maxAttempts - 1, &g.alone}} {
		var suspects []int
		for group := range slices.Chunk(rest, round.size) {
			round.lock.Lock()
			left, err := t.tryOnRecord(ctx, group, round.mostAttempts)
			round.lock.Unlock()
			if err != nil {
				return nil, err
			}
			suspects = append(suspects, left...)
		}
		rest = suspects
	}
	for _, i := range rest {
		t.failures[i] = fault.New(fault.Crashed, "a worker died each time that it processed this message")
	}
	return t.failures, nil
}

func (t trial) try(group []int) {
	for _, i := range group {
		t.failures[i] = t.Safely(func() error { return t.work(i) })
	}
}

// tryOnRecord tries those of a group that have at most so many attempts, and returns the others.
func (t trial) tryOnRecord(ctx context.Context, group []int, mostAttempts int) (left []int, err error) {
	var chosen []int
	var recorded []uint64
	err = t.change(ctx, t.stream, t.model, func(attempts map[uint64]int) {
		left, chosen, recorded = nil, nil, nil
		for _, i := range group {
			if sequence := t.deliveries[i].Sequence; attempts[sequence] > mostAttempts {
				left = append(left, i)
			} else {
				attempts[sequence]++
				chosen, recorded = append(chosen, i), append(recorded, sequence)
			}
		}
	})
	if err != nil {
		t.clearLater(recordKey(t.stream, t.model), recorded) // the write may have landed
		return nil, err
	}
	t.try(chosen)
	_ = t.close(ctx, t.stream, t.model, recorded...) // the work is done, and the next change clears them
	return left, nil
}

// close clears the record of messages.
func (g *guard) close(ctx context.Context, stream jetstream.Stream, name string, sequences ...uint64) error {
	if len(sequences) == 0 {
		return nil
	}
	g.clearLater(recordKey(stream, name), sequences)
	return g.change(ctx, stream, name, func(map[uint64]int) {})
}

func (g *guard) clearLater(key string, sequences []uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(sequences) > 0 {
		g.uncleared[key] = append(g.uncleared[key], sequences...)
	}
}

func recordKey(stream jetstream.Stream, name string) string { return bus.Identity(stream) + "." + name }

// change edits the record of a model's messages on a stream: their attempts by sequence. It
// first clears what waits to be, and what has been trimmed from the stream.
func (g *guard) change(ctx context.Context, stream jetstream.Stream, name string, edit func(attempts map[uint64]int)) error {
	key, first := recordKey(stream, name), stream.CachedInfo().State.FirstSeq
	g.mu.Lock()
	clearing := g.uncleared[key]
	delete(g.uncleared, key)
	g.mu.Unlock()
	err := g.attempts.Change(ctx, key, func(value []byte, _ bool) ([]byte, error) {
		var attempts map[uint64]int
		if json.Unmarshal(value, &attempts) != nil || attempts == nil {
			attempts = map[uint64]int{} // a lost record costs only more attempts
		}
		for _, sequence := range clearing {
			delete(attempts, sequence)
		}
		maps.DeleteFunc(attempts, func(sequence uint64, _ int) bool { return sequence < first })
		edit(attempts)
		return json.Marshal(attempts)
	})
	if err != nil {
		g.clearLater(key, clearing)
	}
	return err
}
