package layout

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestIndexGapAgreesWithIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := make([]byte, random.IntN(40))
		for i := range text {
			text[i] = " !a\x1f\xa0"[random.IntN(5)]
		}
		if got, want := indexGap(string(text)), strings.Index(string(text), "  "); got != want {
			t.Fatalf("%q: got %d, want %d", text, got, want)
		}
	}
}
