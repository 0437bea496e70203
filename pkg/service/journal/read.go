package journal

import (
	"context"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/bus"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

// Entry is a log entry as it was read.
type Entry struct {
	*threshv1.LogEntry
	Version uint64
	Bytes   int // as stored

	header nats.Header
}

func (e Entry) head() Head { return headOf(e.Version, e.header) }

// Decode returns the entry that a message of the LOG stream holds.
func Decode(data []byte) (*threshv1.LogEntry, error) {
	entry := &threshv1.LogEntry{}
	if err := proto.Unmarshal(data, entry); err != nil {
		return nil, fault.New(fault.BrokenLog, "a log entry is damaged: %w", err)
	}
	return entry, nil
}

// Read visits a model's entries after one version, up to another that the log is known to have
// reached. It may go further, and always ends at an entry that exists. Whether the chain is
// whole is for the visitor to check.
func (j *Journal) Read(ctx context.Context, name string, after, until uint64, visit func(Entry) error) error {
	for after < until {
		var page []*scan.Message
		err := retry(ctx, func() (err error) {
			page, err = j.nextPage(ctx, name, after)
			return err
		})
		if err != nil {
			return err
		}
		for _, stored := range page {
			entry, err := Decode(stored.Data)
			if err != nil {
				return fault.New(fault.BrokenLog, "model %q, version %d: %w", name, stored.Sequence, err)
			}
			if err := visit(Entry{entry, stored.Sequence, len(stored.Data), stored.Header}); err != nil {
				return err
			}
			after = stored.Sequence
		}
	}
	return nil
}

// nextPage returns at least one entry after a version that is known not to be the last.
func (j *Journal) nextPage(ctx context.Context, name string, after uint64) ([]*scan.Message, error) {
	if err := j.Err(); err != nil {
		return nil, err
	}
	page, err := j.stream.Page(ctx, bus.LogSubject(name), after+1)
	if len(page) == 0 && err == nil {
		err = j.lostEnd(name)
	}
	return page, err
}

// lostEnd is the error for a log whose leader lacks an entry that was stored. In a cluster that
// is most likely a leader that has been deposed.
func (j *Journal) lostEnd(name string) error {
	reason := fault.BrokenLog
	if j.bus.Log.CachedInfo().Config.Replicas > 1 {
		reason = fault.Unavailable
	}
	return fault.New(reason, "the log of model %q has lost its last entries", name)
}

// Confirm asks again about a gap in a model's chain, read up to a version. It returns nil if
// the log has since grown, for the gap may be an erasure that the new entries explain.
func (j *Journal) Confirm(ctx context.Context, name string, read uint64, gap error) error {
	head, err := j.Latest(ctx, name)
	switch {
	case head.Version > read:
		return nil
	case err != nil:
		return err
	}
	return fault.New(fault.BrokenLog, "model %q: %w", name, gap)
}
