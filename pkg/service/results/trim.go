package results

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/thresh-ie/thresh/pkg/service/bus"
)

const trimmedKey = "results.trimmed" // in the state bucket

// trimmed tells expired cursors from those that only follow a gap: erasure leaves gaps too,
// and so do other models' results.
type trimmed struct {
	Epoch   string            `json:"epoch"`
	Through map[string]uint64 `json:"through"` // by model, the highest sequence that may have been trimmed
}

func (s *Store) trimmed(ctx context.Context) (trimmed, error) {
	value, _, err := s.state.Get(ctx, trimmedKey)
	if err != nil {
		return trimmed{}, err
	}
	return s.parseTrimmed(value)
}

func (s *Store) parseTrimmed(value []byte) (t trimmed, err error) {
	if len(value) > 0 {
		if err := json.Unmarshal(value, &t); err != nil {
			return t, fmt.Errorf("the key %s: %w", trimmedKey, err)
		}
	}
	if t.Epoch != s.epoch() || t.Through == nil {
		t = trimmed{Epoch: s.epoch(), Through: map[string]uint64{}}
	}
	return t, nil
}

// Expire ends the cursors that trimming is about to overtake, given the sequence before which
// each model's results will go. It returns the models that have such results.
func (s *Store) Expire(ctx context.Context, before map[string]uint64) (affected []string, err error) {
	through := map[string]uint64{}
	for name, bound := range before {
		first, err := s.stream.Next(ctx, bus.ResultsFilter(name), 1)
		if err != nil {
			return nil, err
		}
		if first == nil || first.Sequence >= bound {
			continue
		}
		last, err := s.stream.Last(ctx, bus.ResultsFilter(name))
		if err != nil {
			return nil, err
		}
		if last != nil { // a quiet model's last cursor stays good
			affected, through[name] = append(affected, name), min(bound-1, last.Sequence)
		}
	}
	if len(affected) == 0 {
		return nil, nil
	}
	return affected, s.state.Change(ctx, trimmedKey, func(value []byte, _ bool) ([]byte, error) {
		t, err := s.parseTrimmed(value)
		if err != nil {
			return nil, err
		}
		for name, sequence := range through {
			t.Through[name] = max(t.Through[name], sequence)
		}
		return json.Marshal(t)
	})
}
