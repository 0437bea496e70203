package worker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/thresh-ie/thresh/pkg/learn/model"
	"github.com/thresh-ie/thresh/pkg/service/queue"
)

// The most that one batch holds. A larger message makes a batch of its own.
const (
	batchMessages = 512
	batchBytes    = 2 << 20
)

// How long documents wait for a version that makes no progress, before the old one serves them.
const (
	correctionPatience = 3 * time.Second
	changePatience     = 200 * time.Millisecond // for an undo, a rebuild or new settings
)

// noteInterval spaces the synced writes that say how far corrected results have been published.
const noteInterval = 2 * time.Second

// lane does the work of one model.
type lane struct {
	*Worker
	model                  string
	documents, corrections *queue.Consumer
	stop                   context.CancelFunc

	logGrew chan struct{}
	stalled atomic.Uint64 // a live version that was waited on in vain

	// These belong to the loop that republishes.
	noted   uint64 // the version last stored as settled
	notedAt time.Time

	// These belong to the loop that takes documents.
	inHand   chan struct{} // one for each batch of this lane
	previous chan struct{} // closed when the last batch taken is done with
	failures chan error    // of batches, which make the loop pause
}

func newLane(w *Worker, name string) *lane {
	l := &lane{
		Worker: w, model: name, documents: queue.Documents(w.Bus, name), corrections: queue.Corrections(w.Bus, name),
		logGrew: make(chan struct{}, 1), inHand: make(chan struct{}, w.width), previous: make(chan struct{}), failures: make(chan error, 1),
	}
	close(l.previous)
	return l
}

func (l *lane) start(ctx context.Context) {
	ctx, l.stop = context.WithCancel(ctx)
	l.running.Go(func() { l.repeat(ctx, "documents", l.model, 0, l.consuming(l.documents, l.takeDocuments)) })
	l.running.Go(func() { l.repeat(ctx, "corrections", l.model, 0, l.consuming(l.corrections, l.takeCorrection)) })
	l.running.Go(func() { l.repeat(ctx, "republish", l.model, 0, l.republish) })
}

// consuming makes sure of a consumer before the first step, and after each that failed.
func (l *lane) consuming(consumer *queue.Consumer, step func(context.Context) error) func(context.Context) error {
	exists := false
	return func(ctx context.Context) (err error) {
		if !exists {
			if _, err = l.Journal.Current(ctx, l.model); err == nil {
				err = consumer.Create(ctx)
			}
		}
		if err == nil {
			err = step(ctx)
		}
		exists = err == nil
		return err
	}
}

func (l *lane) noteLogGrew() {
	select {
	case l.logGrew <- struct{}{}:
	default:
	}
}

// republish brings the stored results up to the log, and waits for it to grow.
func (l *lane) republish(ctx context.Context) error {
	version := l.Journal.Known(l.model).Version
	if err := l.Republish(ctx, l.model, version); err != nil {
		return err
	}
	var due <-chan time.Time
	if version != l.noted {
		due = time.After(time.Until(l.notedAt.Add(noteInterval)))
	}
	select {
	case <-due:
		if err := l.NoteSettled(ctx, l.model, version); err != nil {
			return err
		}
		l.noted, l.notedAt = version, time.Now()
	case <-l.logGrew:
	case <-ctx.Done():
	}
	return nil
}

// takeDocuments waits for documents, and starts a batch of those that are ready.
func (l *lane) takeDocuments(ctx context.Context) error {
	ready, err := l.documents.Wait(ctx)
	if ready { // the model may have to be loaded, for which no slot is held
		_, err = l.catchUp(ctx, l.Journal.Known(l.model).Version)
	}
	if !ready || err != nil {
		return err
	}
	select {
	case l.inHand <- struct{}{}:
	case <-ctx.Done():
		return nil
	}
	created := l.Journal.Known(l.model).Created
	deliveries, release, err := l.take(ctx)
	if len(deliveries) == 0 {
		<-l.inHand
		return err
	}
	b, done := newBatch(l, created, deliveries, l.previous), make(chan struct{})
	l.previous = done
	l.running.Go(func() {
		if err := b.process(l.working); err != nil {
			select {
			case l.failures <- err:
			default:
			}
		}
		release()
		close(done)
		<-l.inHand
	})
	return nil
}

// take gets a slot and fills it. With deliveries, it returns the function that frees the slot.
func (l *lane) take(ctx context.Context) (deliveries []*queue.Delivery, release func(), err error) {
	select {
	case err := <-l.failures:
		return nil, nil, err
	default:
	}
	if err := l.slots.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	// A pull that is under way is seen through, so that a stop strands nothing.
	deliveries, tooLarge, err := l.documents.Take(l.working, batchMessages, batchBytes)
	if len(deliveries) > 0 {
		return deliveries, func() { l.slots.Release(1) }, nil
	}
	if l.slots.Release(1); !tooLarge {
		return nil, nil, err
	}
	if err := l.large.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	if deliveries, _, err = l.documents.Take(l.working, 1, 0); len(deliveries) == 0 {
		l.large.Release(1)
	}
	return deliveries, func() { l.large.Release(1) }, err
}

// catchUp returns the model at a version, or at an older one if the shards are down or busy
// with a long change.
func (l *lane) catchUp(ctx context.Context, version uint64) (*model.Replica, error) {
	for waited := uint64(0); ; {
		live, err := l.Replicas.Get(ctx, l.model, 0)
		if err != nil {
			return nil, err
		}
		at := live.Version()
		if at == waited {
			l.stalled.Store(at)
		}
		if at >= version || at == l.stalled.Load() {
			return live, nil
		}
		if live, err = l.await(ctx, version, changePatience); err == nil {
			return live, nil
		}
		last, err := l.Journal.History(ctx, l.model, version+1, 1)
		if err != nil {
			return nil, err
		}
		if len(last) > 0 && last[0].GetVersion() > at {
			_, _ = l.await(ctx, last[0].GetVersion(), correctionPatience) // the next round sees how far it got
		}
		waited = at
	}
}

func (l *lane) await(ctx context.Context, version uint64, patience time.Duration) (*model.Replica, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return l.Replicas.Get(ctx, l.model, version)
}
