package results

import (
	"context"
	"encoding/json"
	"fmt"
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

// Expire ends the cursors that trimming is about to overtake, given the highest sequence that
// may go of each model.
func (s *Store) Expire(ctx context.Context, through map[string]uint64) error {
	if len(through) == 0 {
		return nil
	}
	return s.state.Change(ctx, trimmedKey, func(value []byte, _ bool) ([]byte, error) {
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
