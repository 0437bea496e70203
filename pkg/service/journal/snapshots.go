package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
)

// Snapshots are a model's served weights, stored by its shards for workers that start while
// the shards are down. They are of use only as a whole set: one from each shard, at one version.
type Snapshots struct{ cache Cache }

// Snapshots returns those of the model that a version created.
func (j *Journal) Snapshots(name string, created uint64) Snapshots {
	return Snapshots{j.Cache(name, created).Section("snapshot")}
}

// SnapshotSet names the snapshots of all shards at one version.
type SnapshotSet struct {
	Version uint64
	Shards  int
	Build   string // the fingerprint that the shards announce

	stored []int // the shards whose snapshots are there
}

const snapshotKey = "%d.%d.%d.%s" // version, shards, shard, build

func (s SnapshotSet) key(shard int) string {
	return fmt.Sprintf(snapshotKey, s.Version, s.Shards, shard, s.Build)
}

// Whole says whether every shard's snapshot is stored.
func (s SnapshotSet) Whole() bool { return len(s.stored) == s.Shards }

// Has says whether a shard's snapshot is stored.
func (s SnapshotSet) Has(shard int) bool { return slices.Contains(s.stored, shard) }

// Sets lists the sets of which anything is stored, newest first.
func (s Snapshots) Sets(ctx context.Context) ([]SnapshotSet, error) {
	keys, err := s.cache.Keys(ctx)
	var sets []SnapshotSet
	for _, key := range keys {
		var set SnapshotSet
		var shard int
		if _, err := fmt.Sscanf(key, snapshotKey, &set.Version, &set.Shards, &shard, &set.Build); err != nil {
			continue
		}
		i := slices.IndexFunc(sets, func(other SnapshotSet) bool { return other.key(shard) == key })
		if i < 0 {
			i, sets = len(sets), append(sets, set)
		}
		sets[i].stored = append(sets[i].stored, shard)
	}
	slices.SortStableFunc(sets, func(a, b SnapshotSet) int { return cmp.Compare(b.Version, a.Version) })
	return sets, err
}

// Load returns the snapshots of a whole set.
func (s Snapshots) Load(ctx context.Context, set SnapshotSet) ([]*threshv1.Update, error) {
	updates := make([]*threshv1.Update, set.Shards)
	for shard := range updates {
		data, err := s.cache.Load(ctx, set.key(shard))
		if err != nil {
			return nil, err
		} else if data == nil {
			return nil, fmt.Errorf("the snapshot %s is gone", set.key(shard))
		}
		updates[shard] = &threshv1.Update{}
		if err := proto.Unmarshal(data, updates[shard]); err != nil {
			return nil, err
		}
	}
	return updates, nil
}

// Save stores a shard's encoded snapshot. It then removes the sets that are older than a whole
// one of this build, and the shard's own part of all but the latest unfinished ones.
// Sets of any build that are older than since go too.
func (s Snapshots) Save(ctx context.Context, set SnapshotSet, shard int, snapshot []byte, since uint64) error {
	const keptUnfinished = 3
	if err := s.cache.Save(ctx, set.key(shard), snapshot); err != nil {
		return err
	}
	sets, err := s.Sets(ctx)
	whole, unfinished := map[string]bool{}, 0 // of each build, whether a newer whole set was seen
	for _, other := range sets {
		var doomed []int
		switch mine := other.Build == set.Build && other.Shards == set.Shards && other.Has(shard); {
		case whole[other.Build], whole[set.Build] && other.Version < since:
			doomed = other.stored
		case other.Whole():
			whole[other.Build] = true
		case mine:
			if unfinished++; unfinished > keptUnfinished {
				doomed = []int{shard}
			}
		}
		for _, shard := range doomed {
			err = cmp.Or(err, s.cache.Delete(ctx, other.key(shard)))
		}
	}
	return err
}
