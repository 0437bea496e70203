// Package intake takes documents and corrections in. It reads and checks them, and returns once they are on disk:
// documents in the queue, and corrections in the model's log. Begin with [Intake.Submit] and [Intake.Correct].
package intake

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/wire"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/internal/budget"
	"github.com/thresh-ie/thresh/pkg/service/internal/bus"
	"github.com/thresh-ie/thresh/pkg/service/internal/dead"
	"github.com/thresh-ie/thresh/pkg/service/internal/journal"
	"github.com/thresh-ie/thresh/pkg/service/internal/queue"
	"github.com/thresh-ie/thresh/pkg/service/internal/results"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// Results is what the intake reads of the stored results. See [results.Store].
type Results interface {
	Get(ctx context.Context, name, id string) (*threshv1.Result, error)
	All(ctx context.Context, name string) iter.Seq2[results.Stored, error]
	Having(ctx context.Context, name string, ids []string) ([]string, error)
	Forgotten(ctx context.Context, name string, copies map[string]results.Origin) ([]string, error)
}

// Config holds what an intake needs. Registry may be nil.
type Config struct {
	Journal  *journal.Journal
	Queue    *queue.Writer
	Results  Results
	Dead     *dead.Letters
	Registry prometheus.Registerer
}

// Intake is safe for concurrent use.
type Intake struct {
	journal   *journal.Journal
	queue     *queue.Writer
	results   Results
	dead      *dead.Letters
	submitted *prometheus.CounterVec
}

// New returns an intake.
func New(config Config) *Intake {
	submitted := promauto.With(config.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "thresh_submitted_documents_total", Help: "Documents that were queued through the API.",
	}, []string{"model"})
	return &Intake{
		journal: config.Journal, queue: config.Queue, results: config.Results, dead: config.Dead, submitted: submitted,
	}
}

// Submit reads and queues documents, and returns their ids when they are on disk. If one is refused, none is
// queued. A feed or mbox gives an id for each entry.
func (in *Intake) Submit(ctx context.Context, name string, inputs []*threshv1.Input) ([]string, error) {
	batch, err := in.Read(ctx, name, inputs)
	if err == nil {
		err = in.Queue(ctx, batch)
	}
	if err != nil {
		return nil, err
	}
	return batch.IDs, nil
}

// Batch is documents that have been read, and are not yet queued.
type Batch struct {
	IDs      []string
	model    string
	messages []*nats.Msg
}

// Read is the first half of Submit.
func (in *Intake) Read(ctx context.Context, name string, inputs []*threshv1.Input) (Batch, error) {
	settings, err := in.journal.Settings(ctx, name)
	if err != nil {
		return Batch{}, err
	}
	ids, messages := make([][]string, len(inputs)), make([][]*nats.Msg, len(inputs))
	err = budget.ReadEach(ctx, len(inputs), wire.ReadOptions(settings), func(i int, options read.Options) (err error) {
		ids[i], messages[i], err = queue.Pack(name, inputs[i], options)
		return err
	})
	if err != nil {
		return Batch{}, err
	}
	return Batch{IDs: slices.Concat(ids...), model: name, messages: slices.Concat(messages...)}, nil
}

// Repeats returns the ids in a batch that have a stored result already.
func (in *Intake) Repeats(ctx context.Context, batch Batch) ([]string, error) {
	return in.results.Having(ctx, batch.model, batch.IDs)
}

// Queue is the second half of Submit.
func (in *Intake) Queue(ctx context.Context, batch Batch) error {
	if err := in.queue.Write(ctx, batch.messages); err != nil {
		return err
	}
	in.submitted.WithLabelValues(batch.model).Add(float64(len(batch.IDs)))
	return nil
}

// Reextract queues a model's stored documents again, and returns their number. Each gets a new result, unless the
// newest version made the one that it has.
func (in *Intake) Reextract(ctx context.Context, name string) (documents int, err error) {
	const batchMessages, batchBytes = 256, 4 << 20
	if _, err := in.journal.FetchHead(ctx, name); err != nil {
		return 0, err
	}
	var batch []*nats.Msg
	size := 0
	for stored, err := range in.results.All(ctx, name) {
		if err != nil {
			return 0, err
		}
		doc, err := wire.ToDocument(stored.Result)
		if err != nil {
			return 0, err
		}
		messages, err := queue.Payload{
			Items:    []read.Item{{ID: stored.Result.GetId(), Document: doc}},
			Meta:     stored.Result.GetMeta(),
			Protobuf: stored.Protobuf,
			Revision: stored.Result.GetRevision(),
			Again:    true,
		}.Messages(name)
		if err != nil {
			return 0, err
		}
		batch = append(batch, messages...)
		size += len(messages[0].Data)
		documents++
		if len(batch) == batchMessages || size > batchBytes {
			if err := in.queue.Write(ctx, batch); err != nil {
				return 0, err
			}
			batch, size = nil, 0
		}
	}
	return documents, in.queue.Write(ctx, batch)
}

// Reject makes a dead letter of a document that a source could not submit.
func (in *Intake) Reject(ctx context.Context, name string, input *threshv1.Input, problem *threshv1.Problem) error {
	message := problem.GetMessage()
	if message == "" {
		return fault.New(fault.BadRequest, "a dead letter needs a problem with a message")
	}
	reason := fault.Reason(problem.GetReason())
	if reason != fault.TooLarge && reason != fault.Unavailable { // The reason becomes a metric's label.
		reason = fault.BadDocument
	}
	body, contentType := input.GetContent(), input.GetContentType()
	if len(body) == 0 {
		body, contentType = []byte(input.GetText()), "text/plain; charset=utf-8"
	}
	if len(body) > bus.MaxInputBytes {
		return fault.New(fault.TooLarge, "a dead letter holds at most %d bytes", bus.MaxInputBytes)
	}
	header := nats.Header{
		"Content-Type": {contentType}, bus.HeaderID: {input.GetId()}, bus.HeaderMeta: {input.GetMeta()},
	}
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })
	_, err := in.dead.Add(ctx, dead.Letter{
		Model: name, Kind: dead.Document, ID: input.GetId(), Header: header, Body: body,
		Cause:  fault.New(reason, "%s", message),
		Origin: document.Hash(name + " " + document.Hash(body) + " " + message),
	})
	return err
}

// DropModel removes the metrics of a deleted model.
func (in *Intake) DropModel(_ context.Context, name string) error {
	in.submitted.DeleteLabelValues(name)
	return nil
}
