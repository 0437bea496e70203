package scan

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/thresh-ie/thresh/pkg/service/bus"
)

// Erase removes a message and overwrites its bytes in the stream's files. It returns false if
// the message was gone already.
func (r *Reader) Erase(ctx context.Context, sequence uint64) (bool, error) {
	return r.remove(ctx, sequence, r.stream.SecureDeleteMsg)
}

// Delete removes a message, whose bytes stay on disk until its block goes. It returns false
// if the message was gone already.
func (r *Reader) Delete(ctx context.Context, sequence uint64) (bool, error) {
	return r.remove(ctx, sequence, r.stream.DeleteMsg)
}

func (r *Reader) remove(ctx context.Context, sequence uint64, remove func(context.Context, uint64) error) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
	defer cancel()
	err := remove(ctx, sequence)
	if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) { // the client keeps no more of the cause than its text
		if next, unsure := r.Next(ctx, ">", sequence); unsure == nil && (next == nil || next.Sequence != sequence) {
			return false, nil
		}
	}
	return err == nil, bus.Classify(err)
}

// Purge removes the messages before a sequence (zero for all) that match a filter (empty for all).
func (r *Reader) Purge(ctx context.Context, filter string, before uint64) error {
	ctx, cancel := context.WithTimeout(ctx, 6*bus.RequestTimeout)
	defer cancel()
	return bus.Classify(r.stream.Purge(ctx, jetstream.WithPurgeSubject(filter), jetstream.WithPurgeSequence(before)))
}
