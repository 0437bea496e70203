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

// byModelInterval is how often inputs are trimmed model by model while there is room. That is
// needed when one model holds the stream back, and costs JetStream far more.
const byModelInterval = time.Minute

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
	gauges  *gauges
	byModel map[string]time.Time // when each input stream was last trimmed so
}

// New returns a trimmer.
func New(config Config) (*Trimmer, error) {
	keep := &config.Retention
	if keep.Age < 0 || keep.Bytes < 0 || keep.Count < 0 {
		return nil, fault.New(fault.BadRequest, "the retention of results cannot be negative")
	}
	keep.Age, keep.Count = cmp.Or(keep.Age, DefaultAge), cmp.Or(keep.Count, DefaultCount)
	return &Trimmer{Config: config, gauges: newGauges(config.Registry), byModel: map[string]time.Time{}}, nil
}

// Trim goes over the streams once, given the models that exist.
func (t *Trimmer) Trim(ctx context.Context, models []string) error {
	b := t.Bus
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
		if holds, err = consumerHolds(ctx, reader, state); err != nil {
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
	if whole > state.FirstSeq && state.Msgs > 0 {
		if err := reader.Purge(ctx, "", whole); err != nil {
			return err
		}
	}
	if t.byModel[config.Name].IsZero() || whole > state.FirstSeq || state.Msgs == 0 {
		t.byModel[config.Name] = time.Now()
	}
	if crowded := int64(state.Bytes) > config.MaxBytes/2; !crowded && time.Since(t.byModel[config.Name]) < byModelInterval {
		return nil
	}
	t.byModel[config.Name] = time.Now()
	for name, before := range bounds {
		if before > max(whole, state.FirstSeq) && backlog[name] < state.Subjects[subjectOf(name)] {
			if err := reader.Purge(ctx, subjectOf(name), before); err != nil {
				return err
			}
		}
	}
	return nil
}

// trimResults removes the results that are past their retention, and that no consumer holds.
func (t *Trimmer) trimResults(ctx context.Context, models []string) error {
	reader := scan.New(t.Bus, t.Bus.Results)
	state, err := reader.State(ctx)
	if err != nil {
		return err
	}
	cut, err := t.cut(ctx, reader, state)
	if err != nil {
		return err
	}
	holds, err := t.resultHolds(ctx, reader, state)
	if err != nil {
		return err
	}
	if t.gauges.setHolds(holds, cut); cut <= state.FirstSeq {
		return nil
	}
	whole, bounds := cut, make(map[string]uint64, len(models))
	for _, h := range holds {
		whole = min(whole, h.from)
	}
	for _, name := range models {
		bounds[name] = bound(holds, name, cut)
	}
	affected, err := t.Results.Expire(ctx, bounds)
	if err == nil && whole > state.FirstSeq {
		err = reader.Purge(ctx, "", whole)
	}
	for _, name := range affected {
		if err == nil && bounds[name] > whole {
			err = reader.Purge(ctx, bus.ResultsFilter(name), bounds[name])
		}
	}
	return err
}

// cut returns the sequence before which results are past their retention. Each limit may be
// passed by a hundredth first, so that a busy stream is not trimmed all the time.
func (t *Trimmer) cut(ctx context.Context, reader *scan.Reader, state jetstream.StreamState) (cut uint64, err error) {
	if state.Msgs == 0 {
		return 0, nil
	}
	keep, room := uint64(t.Retention.Count), t.Bus.Results.CachedInfo().Config.MaxBytes/5*4
	if bytes := min(cmp.Or(t.Retention.Bytes, room), room); bytes > 0 && state.Bytes > uint64(bytes+bytes/100) {
		// Sizes differ, so this may take some rounds.
		keep = min(keep, uint64(float64(state.Msgs)*float64(bytes)/float64(state.Bytes)))
	} else if state.Msgs <= keep+keep/100 {
		keep = state.Msgs
	}
	if keep < state.Msgs {
		if cut, err = reader.BeforeLast(ctx, ">", max(keep, 1), state); err != nil {
			return 0, err
		}
		cut++
	}
	if age := t.Retention.Age; time.Since(state.FirstTime)-age/100 <= age {
		return cut, nil
	}
	start := time.Now().Add(-t.Retention.Age)
	if state.LastTime.Before(start) {
		return state.LastSeq + 1, nil
	}
	first, err := reader.Since(ctx, start)
	if first != nil {
		cut = max(cut, min(first.Sequence, state.LastSeq+1))
	}
	return cut, err
}
