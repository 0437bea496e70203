package layouts

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// openRandomText opens a text of few distinct words, so that many of its runs stand alike.
func openRandomText(m *Matcher, random *rand.Rand) {
	var text strings.Builder
	for range 60 {
		text.WriteString([]string{"total", "Order", "17", ":", "of"}[random.IntN(5)])
		text.WriteString([]string{" ", " ", " ", "\t", "\n", "\n"}[random.IntN(6)])
	}
	var all words.Text
	all.Read(text.String())
	m.open(&document.Document{Text: text.String()}, all.Words)
	m.readOutline()
}

// randomSlot returns a slot whose contexts are those of some runs of the open text.
func randomSlot(m *Matcher, random *rand.Rand) *threshv1.LayoutSlot {
	slot := &threshv1.LayoutSlot{Longest: 3, Several: random.IntN(2) == 0}
	slot.Grouped = slot.Several && random.IntN(2) == 0
	anyContext := func() context {
		first := random.IntN(len(m.outline.text.Words) - 3)
		return m.outline.contextOf(run{first, first + random.IntN(3)})
	}
	undecided := uint32(random.IntN(2))
	for i := range uint32(1 + random.IntN(4)) {
		addRight(slot, anyContext(), undecided*(i+1))
	}
	addWrong(slot, anyContext())
	return slot
}

// measureEveryRun is the plain twin of search.
func measureEveryRun(o *outline, index int, slot *threshv1.LayoutSlot) (hits []hit) {
	for first := range o.text.Words {
		opensLike := func(right *threshv1.Context) bool { return right.Cues[cueGapBefore] == o.gapBefore(first) }
		outside := o.boundsOf(slot).crossed(int(o.lineOf[first])) * boundWeightOf(slot)
		best := hit{distance: far}
		for last := first; last < min(first+2*int(slot.Longest)+extraWords, len(o.text.Words)); last++ {
			c := o.contextOf(run{first, last})
			for _, right := range slot.Right {
				d := outside + c.distance(right, slot.Weights, 0, cueCount)
				if d < best.distance && c[cueBreaks]&^right.Cues[cueBreaks] == 0 {
					best = hit{run: run{first, last}, slot: index, distance: d, context: right}
				}
			}
		}
		if best.distance > limitOf(slot) || !slices.ContainsFunc(slot.Right, opensLike) {
			continue
		}
		if c := o.contextOf(best.run); !c.resemblesWrong(slot, best.context) {
			hits = append(hits, best)
		}
	}
	return hits
}

// chooseInOneRound is the plain twin of chooseHits.
func chooseInOneRound(m *Matcher, slots []*threshv1.LayoutSlot) [][]hit {
	var hits []hit
	for i, slot := range slots {
		hits = append(hits, measureEveryRun(&m.outline, i, slot)...)
	}
	slices.SortFunc(hits, nearestFirst)
	chosen := make([][]hit, len(slots))
	m.claims.Reset()
	for _, h := range hits {
		slot, own := slots[h.slot], chosen[h.slot]
		sameAlternative := func(other hit) bool { return other.context.Alternative == h.context.Alternative }
		isFull := !slot.Several && slices.ContainsFunc(own, sameAlternative)
		isTooFar := len(own) > 0 && !slot.Grouped && h.distance > own[0].distance+maxSpread
		if !isFull && !isTooFar && m.claim(h) {
			chosen[h.slot] = append(own, h)
		}
	}
	return chosen
}

func TestTheSearchChoosesWhatMeasuringEveryRunChooses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m Matcher
	var near, distant int
	for range 200 {
		openRandomText(&m, random)
		slots := []*threshv1.LayoutSlot{randomSlot(&m, random), randomSlot(&m, random), randomSlot(&m, random)}
		if random.IntN(2) == 0 {
			openRandomText(&m, random)
		}
		got, want := m.chooseHits(slots), chooseInOneRound(&m, slots)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("the hits are %v, and not %v, in\n%s", got, want, m.doc.Text)
		}
		for _, h := range slices.Concat(got...) {
			if h.distance <= nearDistance {
				near++
			} else {
				distant++
			}
		}
	}
	if near < 200 || distant < 200 {
		t.Errorf("only %d near and %d distant hits were compared", near, distant)
	}
}
