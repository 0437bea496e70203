package trim

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// hold is a durable consumer's claim on a stream's messages.
type hold struct {
	consumer string
	models   []string // nil for all
	from     uint64   // the first sequence that it may still need
	backlog  uint64   // messages that it has not acknowledged
}

const nothing = math.MaxUint64 // the `from` of a consumer that is up to date

// bound returns the sequence before which a model's messages may go, at most limit.
func bound(holds []hold, model string, limit uint64) uint64 {
	for _, h := range holds {
		if h.models == nil || slices.Contains(h.models, model) {
			limit = min(limit, h.from)
		}
	}
	return limit
}

// consumerHolds returns the holds of a stream's durable JetStream consumers, whoever made them.
// They are good for the messages of a state that was read before.
func consumerHolds(ctx context.Context, reader *scan.Reader, state jetstream.StreamState) (holds []hold, err error) {
	if state.Consumers == 0 {
		return nil, nil
	}
	consumers, err := reader.Consumers(ctx)
	if err != nil {
		return nil, err
	}
	for _, info := range consumers {
		if info.Config.Durable == "" && info.Config.InactiveThreshold != 0 {
			continue
		}
		filters := info.Config.FilterSubjects
		if len(filters) == 0 {
			filters = []string{info.Config.FilterSubject}
		}
		h := hold{consumer: info.Name, models: modelsOf(filters), from: info.AckFloor.Stream + 1, backlog: info.NumPending + uint64(info.NumAckPending)}
		if info.Config.AckPolicy == jetstream.AckNonePolicy {
			h.from = info.Delivered.Stream + 1
		}
		if h.backlog == 0 && h.from <= state.LastSeq {
			// Its floor does not pass other models' messages, and its count may trail the stream.
			if h.from, err = nextOf(ctx, reader, state, filters, info.Delivered.Stream+1); err != nil {
				return nil, err
			}
		}
		holds = append(holds, h)
	}
	return holds, nil
}

// nextOf returns the first sequence from a given one that matches any of the filters.
func nextOf(ctx context.Context, reader *scan.Reader, state jetstream.StreamState, filters []string, from uint64) (uint64, error) {
	next := uint64(nothing)
	for _, filter := range filters {
		if filter == "" {
			filter = ">"
		}
		if state.Subjects != nil && !strings.ContainsAny(filter, "*>") && state.Subjects[filter] == 0 {
			continue // most of hundreds of models are idle
		}
		message, err := reader.Next(ctx, filter, from)
		if err != nil {
			return 0, err
		}
		if message != nil {
			next = min(next, message.Sequence)
		}
	}
	return next, nil
}

// modelsOf returns the models whose subjects the filters can match, or nil for all.
func modelsOf(filters []string) (models []string) {
	for _, filter := range filters {
		tokens := strings.Split(filter, ".")
		if len(tokens) < 3 || tokens[2] == "*" || tokens[2] == ">" {
			return nil
		}
		models = append(models, tokens[2])
	}
	return models
}

// resultHolds adds the named consumers of the API to those of JetStream.
func (t *Trimmer) resultHolds(ctx context.Context, reader *scan.Reader, state jetstream.StreamState) ([]hold, error) {
	holds, err := consumerHolds(ctx, reader, state)
	if err != nil {
		return nil, err
	}
	named, err := t.Results.Consumers(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range named {
		h := hold{consumer: c.Model + "/" + c.Name, models: []string{c.Model}, from: nothing}
		if c.After < state.LastSeq {
			filter := bus.ResultsFilter(c.Model)
			if h.from, err = nextOf(ctx, reader, state, []string{filter}, c.After+1); err == nil && h.from != nothing {
				h.backlog, err = reader.Count(ctx, filter, h.from)
			}
			if err != nil {
				return nil, err
			}
		}
		holds = append(holds, h)
	}
	return holds, nil
}
