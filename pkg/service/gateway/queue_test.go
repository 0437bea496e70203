package gateway

import (
	"testing"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
)

func TestTheReviewQueueDropsTheOldestText(t *testing.T) {
	kept, err := newest(func(yield func(*threshv1.Result, error) bool) {
		for _, text := range []string{"a long old text", "old", "newer", "last"} {
			if !yield(&threshv1.Result{Text: text}, nil) {
				return
			}
		}
	}, 10)
	if err != nil || len(kept) != 2 || kept[0].GetText() != "newer" || kept[1].GetText() != "last" {
		t.Errorf("got %v, %v", kept, err)
	}
}
