package worker

import (
	"bytes"
	"context"

	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/queue"
	"github.com/thresh-ie/thresh/pkg/service/results"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// maxRivalSearch bounds the messages that findRivals reads. Past it, a repeat is published,
// which at-least-once delivery allows.
const maxRivalSearch = 16 << 10

// findRivals makes it safe to drop repeats. If an id is sent with the contents A, B and A, and
// another worker still holds B, then the second A looks like a repeat of the first; dropped, it
// would leave B as the current result. So the messages that may be in other hands are searched.
func (b *batch) findRivals(ctx context.Context, repeats []*results.Draft) error {
	floor, err := b.documents.Floor(ctx)
	if err != nil {
		return err
	}
	byID := make(map[string][]*results.Draft, len(repeats))
	for _, draft := range repeats {
		byID[draft.GetId()] = append(byID[draft.GetId()], draft)
	}
	own := make(map[uint64]*queue.Delivery, len(b.deliveries))
	for _, d := range b.deliveries {
		own[d.Sequence] = d
	}
	searched, last := 0, b.deliveries[len(b.deliveries)-1].Sequence
	for message, err := range scan.New(b.Bus, b.Bus.Documents).All(ctx, bus.DocumentsSubject(b.model), floor+1) {
		if err != nil || message.Sequence >= last {
			return err
		}
		if searched++; searched > maxRivalSearch {
			for _, draft := range repeats {
				draft.Rival = draft.GetRevision()
			}
			return nil
		}
		if own[message.Sequence] != nil {
			continue // its results have been written
		}
		id, meta := queue.Label(message.Header, message.Data)
		for _, draft := range byID[id] {
			d := own[draft.GetRevision()]
			if message.Sequence < draft.GetRevision() && (d == nil || !bytes.Equal(message.Data, d.Data) || meta != draft.GetMeta()) {
				draft.Rival = message.Sequence
			}
		}
	}
	return nil
}
