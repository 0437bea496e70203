package results

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/learn/model"
	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/queue"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// A follower with nothing to read looks again after a pause that doubles between these.
const (
	shortestPause = 500 * time.Microsecond
	longestPause  = time.Second
)

// Watch sends the current result or tombstone of each document, in batches of about a
// megabyte. If the request says to follow, it then sends every new result until ctx ends; if
// not, it first waits a while for the documents that are queued. It fails with
// fault.CursorExpired where it would skip results that have been trimmed.
func (s *Store) Watch(ctx context.Context, request *threshv1.WatchResultsRequest, send func([]*threshv1.Result) error) error {
	r, err := s.newReading(ctx, request.GetModel())
	if err != nil {
		return err
	}
	if err := r.seek(ctx, request); err != nil {
		return err
	}
	if !request.GetFollow() {
		if err := queue.Documents(s.bus, r.model).Drain(ctx, watchPatience); err != nil {
			return err
		}
		if r.state, err = s.stream.State(ctx); err != nil {
			return err
		}
	}
	for r.after < r.end() {
		if err := r.relay(ctx, send); err != nil {
			return err
		}
	}
	if !request.GetFollow() {
		return nil
	}
	return r.follow(ctx, send)
}

// reading is a place in a model's results.
type reading struct {
	store         *Store
	model, filter string
	epoch         string
	state         jetstream.StreamState // when the reading began
	after         uint64
	begun         bool // results after this place must not be missed
}

func (s *Store) newReading(ctx context.Context, name string) (*reading, error) {
	if err := model.CheckName(name); err != nil {
		return nil, err
	}
	state, err := s.stream.State(ctx)
	return &reading{store: s, model: name, filter: bus.ResultsFilter(name), epoch: s.epoch(), state: state}, err
}

// end is the last sequence of what was there when the reading began.
func (r *reading) end() uint64 { return r.state.LastSeq }

func (r *reading) seek(ctx context.Context, request *threshv1.WatchResultsRequest) (err error) {
	cursor := request.GetAfter()
	if request.GetConsumer() != "" {
		place, err := r.store.enrol(ctx, r.model, request.GetConsumer())
		if err != nil {
			return err
		}
		if cursor == "" {
			cursor = place
		}
	}
	if cursor == "" {
		return nil
	}
	if r.after, err = r.store.sequenceOf(cursor, r.end()); err != nil {
		return err
	}
	r.begun = true
	return r.checkNotTrimmed(ctx, r.after)
}

func (r *reading) checkNotTrimmed(ctx context.Context, after uint64) error {
	trimmed, err := r.store.trimmed(ctx)
	if err == nil && after < trimmed.Through[r.model] {
		return fault.New(fault.CursorExpired, "the cursor %q has expired: results after it have been trimmed", formatCursor(r.epoch, after))
	}
	return err
}

// next moves on by a page, and returns its results. Up to the end, it leaves out those that
// had been replaced by then.
func (r *reading) next(ctx context.Context) ([]Stored, error) {
	page, err := r.store.stream.Page(ctx, r.filter, r.after+1)
	if err != nil {
		return nil, err
	}
	if r.after >= r.end() {
		if len(page) > 0 {
			r.after = page[len(page)-1].Sequence
		}
		return r.open(page)
	}
	if page = slices.DeleteFunc(page, func(m *scan.Message) bool { return m.Sequence > r.end() }); len(page) == 0 {
		r.after = r.end()
		return nil, nil
	}
	r.after = page[len(page)-1].Sequence
	subjects, last := make([]string, len(page)), make(map[string]*scan.Message, len(page))
	for i, message := range page {
		subjects[i], last[message.Subject] = message.Subject, message
	}
	later, err := r.store.stream.LatestWithin(ctx, subjects, r.after+1, r.end())
	if err != nil {
		return nil, err
	}
	return r.open(slices.DeleteFunc(page, func(m *scan.Message) bool { return last[m.Subject] != m || later[m.Subject] != nil }))
}

func (r *reading) open(page []*scan.Message) ([]Stored, error) {
	found := make([]Stored, 0, len(page))
	for _, message := range page {
		stored, err := r.store.open(message)
		if err != nil {
			return nil, err
		}
		if stored.Result != nil {
			found = append(found, stored)
		}
	}
	return found, nil
}

// relay sends the next page.
func (r *reading) relay(ctx context.Context, send func([]*threshv1.Result) error) error {
	from := r.after
	page, err := r.next(ctx)
	if err == nil && r.begun && r.after != from {
		err = r.checkNotTrimmed(ctx, from) // after the read, since trimming is noted before it is done
	}
	if err != nil || len(page) == 0 {
		return err
	}
	r.begun = true
	batch := make([]*threshv1.Result, len(page))
	for i, stored := range page {
		batch[i] = stored.Result
	}
	return send(batch)
}

// follow reads on as results arrive. It needs no consumer: a plain subscription hears a result
// on its way to the stream, which cuts the pause short.
func (r *reading) follow(ctx context.Context, send func([]*threshv1.Result) error) error {
	r.begun = true
	for pause := shortestPause; ; {
		from := r.after
		err := r.relay(ctx, send)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return err
		case r.after != from:
			pause = shortestPause
			continue
		}
		heard, err := r.listen(ctx, pause)
		if err != nil {
			return err
		}
		if pause = min(2*pause, longestPause); heard {
			pause = shortestPause
		}
		if pause == longestPause {
			if _, err := r.store.stream.State(ctx); err == nil && r.store.epoch() != r.epoch {
				return fault.New(fault.CursorExpired, "the stream of results was made anew")
			}
		}
	}
}

// listen waits until a result is published, or for a pause.
func (r *reading) listen(ctx context.Context, pause time.Duration) (heard bool, err error) {
	published := make(chan *nats.Msg, 1)
	subscription, err := r.store.bus.Conn.ChanSubscribe(r.filter, published)
	if err != nil {
		return false, bus.Classify(err)
	}
	defer func() { _ = subscription.Unsubscribe() }()
	_ = subscription.AutoUnsubscribe(1) // it fails only on a closed connection, as the next read will
	select {
	case <-published:
		return true, nil
	case <-time.After(pause):
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
