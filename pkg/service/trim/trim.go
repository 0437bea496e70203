// Package trim makes room in the streams that documents pass through. Their own limits only
// refuse, since JetStream would drop messages that nobody has processed.
//
// Any number of processes may trim at once.
package trim

import (
	"cmp"
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/queue"
	"github.com/thresh-ie/thresh/pkg/service/results"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// Interval is how often Trim should be called.
const Interval = time.Second

// The default retention of results.
const (
	DefaultAge   = 30 * 24 * time.Hour
	DefaultCount = 1_000_000
)

// To trim one model alone, JetStream reads all of that model's blocks, and holds up writes
// meanwhile. So a stream rests for many times as long as its last trimming took.
const (
	restFactor  = 10
	longestRest = 30 * time.Second
)

// Retention says how many results are kept; the oldest go first. Zero means the default. A
// durable consumer keeps those that it has not acknowledged, whatever this says.
type Retention struct {
	Age   time.Duration
	Bytes int64 // at most, and by default, 80% of the stream's limit
	Count int64
}

// Config is what a trimmer needs. Registry may be nil.
type Config struct {
	Bus       *bus.Bus
	Results   *results.Store
	Retention Retention
	Registry  prometheus.Registerer
}

// Trimmer trims, and reports the streams' sizes and backlogs. It is for one goroutine.
type Trimmer struct {
	Config
	gauges *gauges
	rests  map[string]time.Time // by stream, when its rest ends

	// What is remembered of the streams, and their identities then.
	identities string
	extents    map[string]extent // by model
	gaps       map[search]gap
}

// New returns a trimmer.
func New(config Config) (*Trimmer, error) {
	keep := &config.Retention
	if keep.Age < 0 || keep.Bytes < 0 || keep.Count < 0 {
		return nil, fault.New(fault.BadRequest, "the retention of results cannot be negative")
	}
	keep.Age, keep.Count = cmp.Or(keep.Age, DefaultAge), cmp.Or(keep.Count, DefaultCount)
	return &Trimmer{Config: config, gauges: newGauges(config.Registry), rests: map[string]time.Time{}, extents: map[string]extent{}, gaps: map[search]gap{}}, nil
}

// Trim goes over the streams once, given the models that exist.
func (t *Trimmer) Trim(ctx context.Context, models []string) error {
	b := t.Bus
	if identities := bus.Identity(b.Documents) + bus.Identity(b.Corrections) + bus.Identity(b.Results); identities != t.identities || len(t.gaps) > maxGaps {
		t.identities = identities
		clear(t.extents)
		clear(t.gaps)
	}
	return cmp.Or(
		t.trimInput(ctx, b.Documents, bus.DocumentsSubject, models),
		t.trimInput(ctx, b.Corrections, bus.CorrectionsSubject, models),
		t.trimResults(ctx, models),
		t.gauges.measure(ctx, b),
	)
}

// trimInput removes the messages that every durable consumer has acknowledged.
func (t *Trimmer) trimInput(ctx context.Context, stream jetstream.Stream, subjectOf func(model string) string, models []string) error {
	reader, config := scan.New(t.Bus, stream), stream.CachedInfo().Config
	state, err := reader.Subjects(ctx)
	if err != nil {
		return err
	}
	var holds []hold
	if state.Msgs > 0 {
		if holds, err = t.consumerHolds(ctx, reader, state); err != nil {
			return err
		}
	}
	whole, bounds, backlog := state.LastSeq+1, map[string]uint64{}, map[string]uint64{}
	for subject, stored := range state.Subjects {
		name := bus.ModelOf(subject)
		backlog[name] = stored // without its consumer, nothing of it has been processed
		for _, h := range holds {
			if h.consumer == queue.ConsumerName(name) {
				backlog[name], bounds[name] = h.backlog, bound(holds, name, state.LastSeq+1)
			}
		}
		whole = min(whole, bounds[name])
	}
	t.gauges.setBacklog(config.Name, models, backlog)
	if state.Msgs == 0 {
		return nil
	} else if whole > state.FirstSeq {
		return reader.Purge(ctx, "", whole)
	}
	// One model holds the stream back, so the others are trimmed one by one.
	return t.paced(config.Name, func() error {
		for name, before := range bounds {
			if before > state.FirstSeq && backlog[name] < state.Subjects[subjectOf(name)] {
				if err := reader.Purge(ctx, subjectOf(name), before); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// paced does work that may be costly on a stream, unless the stream still rests from the last.
func (t *Trimmer) paced(stream string, work func() error) error {
	began := time.Now()
	if began.Before(t.rests[stream]) {
		return nil
	}
	err := work()
	if err == nil {
		t.rests[stream] = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	}
	return err
}
