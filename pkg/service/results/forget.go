package results

import (
	"context"
	"strconv"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// Horizon is how far the input streams went when a document was forgotten. Its copies up to
// there are void, also those that a worker held at that moment.
type Horizon struct{ Documents, Corrections uint64 }

// Bury publishes a document's tombstone.
func (s *Store) Bury(ctx context.Context, name, id string, version uint64, horizon Horizon) error {
	tombstone := &threshv1.Result{Id: id, Model: name, ModelVersion: version, Revision: horizon.Documents, Forgotten: true}
	found, err := s.Lookup(ctx, name, []string{id})
	if err != nil {
		return err
	}
	d, err := s.NewDraft(tombstone, found[id].Protobuf, Arrived)
	if err != nil {
		return err
	}
	d.message.Header.Set(headerCorrections, strconv.FormatUint(horizon.Corrections, 10))
	return s.PublishExact(ctx, []*Draft{d})
}

// Buried returns the horizon of a document's last tombstone, or zero. The id may have been used
// again since.
func (s *Store) Buried(ctx context.Context, name, id string) (horizon Horizon, err error) {
	subject := bus.ResultSubject(name, id)
	last, err := s.stream.Last(ctx, subject)
	if last == nil {
		return horizon, err
	}
	if !isTombstone(last) {
		for message, err := range s.stream.All(ctx, subject, 1) {
			if err != nil {
				return horizon, err
			}
			if isTombstone(message) {
				last = message
			}
		}
	}
	if !isTombstone(last) {
		return horizon, nil
	}
	tombstone, err := decode(last)
	corrections, _ := strconv.ParseUint(last.Header.Get(headerCorrections), 10, 64)
	return Horizon{Documents: tombstone.GetRevision(), Corrections: corrections}, err
}

func isTombstone(message *scan.Message) bool { return message.Header.Get(headerCorrections) != "" }

// Erase wipes a document's results up to a revision, and returns how many there were. Tombstones stay.
func (s *Store) Erase(ctx context.Context, name, id string, revision uint64) (erased int, err error) {
	for message, err := range s.stream.All(ctx, bus.ResultSubject(name, id), 1) {
		if err != nil {
			return erased, err
		}
		if stored, _ := decode(message); stored.GetForgotten() || stored.GetRevision() > revision {
			continue
		}
		found, err := s.stream.Erase(ctx, message.Sequence)
		if err != nil {
			return erased, err
		}
		if found {
			erased++
		}
	}
	return erased, nil
}

// Retract removes those of the drafts that were published.
func (s *Store) Retract(ctx context.Context, drafts []*Draft) error {
	for _, d := range drafts {
		if d.Sequence == 0 {
			continue
		}
		if _, err := s.stream.Delete(ctx, d.Sequence); err != nil {
			return err
		}
	}
	return nil
}

// DeleteModel removes a model's results and its consumers.
func (s *Store) DeleteModel(ctx context.Context, name string) error {
	consumers, err := s.Consumers(ctx)
	if err != nil {
		return err
	}
	for _, consumer := range consumers {
		if consumer.Model == name {
			if err := s.bus.State.Delete(ctx, consumerKey(name, consumer.Name)); err != nil {
				return bus.Classify(err)
			}
		}
	}
	return s.stream.Purge(ctx, bus.ResultsFilter(name), 0)
}
