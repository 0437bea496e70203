package shard

import (
	"context"
	"math/bits"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/journal"
)

// Snapshots are of use only if all shards store the same version, and shards do not confer. So
// each stores one when the log has gone quiet, and at milestones that the log determines.
const (
	quietPeriod      = 2 * time.Second
	snapshotInterval = 30 * time.Second // the least between two in quiet periods

	queuedWrites = 16
	closeTimeout = 5 * time.Second
)

// milestoneGap returns the number of links between milestones, which grows with the model.
func milestoneGap(link uint64) uint64 { return max(256, uint64(1)<<bits.Len64(link/32)) }

// store keeps one model's checkpoints and snapshots. It writes in the background, in order.
// A failure costs only time later, so it is logged and counted.
type store struct {
	fold        *fold
	checkpoints journal.Cache
	snapshots   journal.Snapshots

	ctx    context.Context // outlasts the fold's, so that writes finish
	cancel context.CancelFunc
	writes chan func() error
	done   chan struct{}

	saved     uint64 // the version of the last snapshot
	savedAt   time.Time
	forgotten uint64 // the version of the last forget
}

func openStore(f *fold) (*store, error) {
	config := f.shard.config
	s := &store{
		fold:        f,
		checkpoints: config.Journal.Cache(f.name, f.created).Section("unit"),
		snapshots:   config.Journal.Snapshots(f.name, f.created),
		writes:      make(chan func() error, queuedWrites),
		done:        make(chan struct{}),
	}
	sets, err := s.snapshots.Sets(f.ctx)
	s.note(err)
	head, err := config.Journal.Latest(f.ctx, f.name)
	if err != nil {
		return nil, err
	}
	if len(sets) > 0 && sets[0].Version > head.Version { // a chain cannot show that its end is missing
		return nil, fault.New(fault.BrokenLog, "the log of model %q ends at version %d, but weights were learned up to version %d; its next correction goes on from what is left", f.name, head.Version, sets[0].Version)
	}
	s.saved = f.shard.newestOwn(sets)
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(f.ctx))
	go func() {
		defer close(s.done)
		for write := range s.writes {
			s.note(write())
		}
	}()
	return s, nil
}

// close finishes the writes. If the model has been deleted, it takes them back.
func (s *store) close() {
	defer s.cancel()
	defer time.AfterFunc(closeTimeout, s.cancel).Stop()
	close(s.writes)
	<-s.done
	if s.deleted() {
		s.note(s.fold.shard.config.Journal.Cache(s.fold.name, s.fold.created).Clear(s.ctx))
	}
}

func (s *store) deleted() bool {
	head := s.fold.shard.config.Journal.Known(s.fold.name)
	return !head.Exists() || head.Created != s.fold.created
}

func (s *store) note(err error) {
	if err != nil {
		s.fold.shard.metrics.checkpointErrors.Inc()
		s.fold.logger.Warn("a checkpoint could not be read or written", zap.Error(err))
	}
}

// queue waits for room, unless the fold has ended and there is none.
func (s *store) queue(write func() error) bool {
	select {
	case s.writes <- write:
		return true
	default:
	}
	select {
	case s.writes <- write:
		return true
	case <-s.fold.ctx.Done():
		return false
	}
}

// flush waits for the writes that are queued.
func (s *store) flush(ctx context.Context) {
	flushed := make(chan struct{})
	if s.queue(func() error { close(flushed); return nil }) {
		select {
		case <-flushed:
		case <-ctx.Done():
		}
	}
}

// List is that of [model.Checkpoints], like Load, Save and Delete.
func (s *store) List(ctx context.Context) []string {
	s.flush(ctx)
	keys, err := s.checkpoints.Keys(ctx)
	s.note(err)
	return keys
}

func (s *store) Load(ctx context.Context, key string) []byte {
	s.flush(ctx)
	data, err := s.checkpoints.Load(ctx, key)
	s.note(err)
	return data
}

func (s *store) Save(_ context.Context, key string, data []byte) {
	s.queue(func() error { return s.checkpoints.Save(s.ctx, key, data) })
}

func (s *store) Delete(_ context.Context, key string) {
	s.queue(func() error { return s.checkpoints.Delete(s.ctx, key) })
}

// lacks says whether a snapshot of a version is worth storing.
func (s *store) lacks(version uint64) bool { return version > s.saved && !s.deleted() }

// quietPeriod is how long the log must stay quiet before a snapshot is stored.
func (s *store) quietPeriod() time.Duration {
	if s.forgotten > s.saved {
		return 0
	}
	return max(quietPeriod, snapshotInterval-time.Since(s.savedAt))
}

// forgetBefore has older snapshots replaced soon, those of other builds too.
func (s *store) forgetBefore(version uint64) { s.forgotten = version }

func (s *store) saveSnapshot(snapshot *threshv1.Update) {
	shard, forgotten := s.fold.shard, s.forgotten
	set := journal.SnapshotSet{Version: snapshot.GetVersion(), Shards: shard.config.Count, Build: shard.announcement.Fingerprint}
	s.saved, s.savedAt = set.Version, time.Now()
	data, err := proto.Marshal(snapshot)
	if s.note(err); err == nil {
		s.queue(func() error { return s.snapshots.Save(s.ctx, set, shard.config.Index, data, forgotten) })
	}
}
