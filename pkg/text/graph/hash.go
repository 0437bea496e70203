package graph

import (
	"math/bits"

	"github.com/thresh-ie/thresh/internal/vector"
)

// Hash is the attribute value that stands for a text. It is zero for the empty text.
// Weights depend on it: changing it changes every recipe's fingerprint.
func Hash[T string | []byte](text T) uint32 {
	h := uint64(len(text))
	for len(text) > 0 {
		var chunk uint64
		n := min(len(text), 8)
		for i := range n {
			chunk = chunk<<8 | uint64(text[i])
		}
		high, low := bits.Mul64(h^0x9e3779b97f4a7c15, chunk^0xd6e8feb86659fd93)
		h, text = high^low, text[n:]
	}
	return uint32(h ^ h>>32)
}

// Mix is the attribute value that stands for a pair of values.
func Mix(a, b uint32) uint32 { return vector.Mix(vector.Mix(0x85ebca6b, a), b) }
