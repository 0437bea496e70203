package worker

import (
	"cmp"
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/learn/model"
	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/dead"
	"github.com/thresh-ie/thresh/pkg/service/queue"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

const sweepInterval = 500 * time.Millisecond

func (w *Worker) streamOf(kind string) jetstream.Stream {
	if kind == dead.Correction {
		return w.Bus.Corrections
	}
	return w.Bus.Documents
}

// giveUpOn makes a dead letter of a delivery.
func (l *lane) giveUpOn(ctx context.Context, kind string, d *queue.Delivery, id string, cause error) error {
	stream := l.streamOf(kind)
	sequence, err := l.Dead.Add(ctx, dead.Letter{
		Model: l.model, Kind: kind, ID: id, Header: d.Header, Body: d.Data, Cause: cause, Origin: bus.Origin(stream, d.Sequence),
	})
	if err != nil {
		return err
	}
	if forgotten, err := l.forgotten(ctx, kind, d, id); err != nil {
		return err
	} else if forgotten {
		if _, err := l.Dead.Erase(ctx, sequence); err != nil {
			return err
		}
	}
	if fault.ReasonOf(cause) == fault.Crashed {
		return l.guard.close(ctx, stream, l.model, d.Sequence)
	}
	return nil
}

// forgotten says whether a delivery's document was forgotten after the delivery was stored.
func (l *lane) forgotten(ctx context.Context, kind string, d *queue.Delivery, id string) (bool, error) {
	horizon, err := l.Results.Buried(ctx, l.model, id)
	if kind == dead.Correction {
		return d.Sequence <= horizon.Corrections, err
	}
	return d.Sequence <= horizon.Documents, err
}

// sweep makes dead letters of messages that name no model, and so have no consumer.
func (w *Worker) sweep(ctx context.Context) error {
	return cmp.Or(w.sweepStream(ctx, dead.Document), w.sweepStream(ctx, dead.Correction))
}

func (w *Worker) sweepStream(ctx context.Context, kind string) error {
	reader := scan.New(w.Bus, w.streamOf(kind))
	state, err := reader.Subjects(ctx)
	if err != nil {
		return err
	}
	filters := map[string]bool{}
	for subject := range state.Subjects {
		if name := bus.ModelOf(subject); model.CheckName(name) != nil {
			filters[">"] = true // such a subject may not work as a filter
		} else if !w.Journal.Known(name).Exists() {
			filters[subject] = true
		}
	}
	for filter := range filters {
		for message, err := range reader.All(ctx, filter, 1) {
			if err == nil {
				err = w.sweepMessage(ctx, kind, reader, message)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Worker) sweepMessage(ctx context.Context, kind string, reader *scan.Reader, message *scan.Message) error {
	name := bus.ModelOf(message.Subject)
	// This asks the log after the message was stored, so a model made before it is never missed.
	_, cause := w.Journal.Current(ctx, name)
	if reason := fault.ReasonOf(cause); reason != fault.UnknownModel && reason != fault.BadName {
		return cause
	}
	id := queue.LabelOf(message.Header, message.Data).ID
	if kind == dead.Correction {
		if c, err := queue.OpenCorrection(message.Header, message.Data); err == nil {
			id = queue.CorrectedID(c)
		}
	}
	_, err := w.Dead.Add(ctx, dead.Letter{
		Model: name, Kind: kind, ID: id, Header: message.Header, Body: message.Data, Cause: cause,
		Origin: bus.Origin(w.streamOf(kind), message.Sequence),
	})
	if err == nil {
		_, err = reader.Delete(ctx, message.Sequence)
	}
	return err
}
