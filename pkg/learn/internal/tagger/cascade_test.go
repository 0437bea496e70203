package tagger_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/recipe"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// note is a made-up text, with the range of each slot's filler.
type note struct {
	doc     *document.Document
	fillers []document.Range
}

// writeNote fills each of so many slots after its own cue, among other words.
func writeNote(random *rand.Rand, slots, padding int) note {
	word := func() string {
		return string([]byte{'b' + byte(random.IntN(20)), "aeiou"[random.IntN(5)], 'b' + byte(random.IntN(20)), 'o'})
	}
	var text strings.Builder
	n := note{fillers: make([]document.Range, slots)}
	for _, slot := range random.Perm(slots) {
		for range random.IntN(padding + 1) {
			text.WriteString(word() + []string{" ", " ", ", ", ".\n"}[random.IntN(4)])
		}
		fmt.Fprintf(&text, "cue%c is ", 'a'+slot)
		n.fillers[slot].Start = text.Len()
		text.WriteString(strings.ToUpper(word()))
		for range random.IntN(3) {
			text.WriteString(" " + strings.ToUpper(word()))
		}
		n.fillers[slot].End = text.Len()
		text.WriteString("; ")
	}
	n.doc = &document.Document{Text: text.String()}
	return n
}

type examples []tagger.Example

func (l examples) Len() int                { return len(l) }
func (l examples) At(i int) tagger.Example { return l[i] }

// testModel is a tagger's learners with the weights that their deltas fill.
type testModel struct {
	tagger.Tagger
	units    [][]string
	learners []tagger.Learner
	pasts    []examples
	weights  tagger.Weights
}

func newDefaultModel(t testing.TB, slots int) *testModel { return newModel(t, recipe.Default, slots) }

func (s *testModel) learn(t testing.TB, slot int, doc *document.Document, labels tagger.Labels) tagger.Outcome {
	example := tagger.Example{Doc: doc, Labels: []tagger.Labels{labels}}
	outcome := s.learners[slot].Learn(example, s.pasts[slot])
	s.pasts[slot] = append(s.pasts[slot], example)
	err := s.weights.Apply(slot, s.learners[slot].Delta())
	if err != nil || s.weights.Digest(slot) != s.learners[slot].Digest() {
		t.Fatalf("the delta gave the error %v, or other weights", err)
	}
	return outcome
}

func (s *testModel) teach(t testing.TB, n note) (proposed []tagger.Candidate) {
	for slot, filler := range n.fillers {
		labels := tagger.Labels{Fillers: [][]document.Range{{filler}}, Complete: true}
		for _, c := range s.learn(t, slot, n.doc, labels).Proposed {
			c.Slot = slot
			proposed = append(proposed, c)
		}
	}
	return proposed
}

func (s *testModel) search(doc *document.Document) *tagger.Search {
	search := &tagger.Search{}
	_ = search.Run(context.Background(), s.weights, doc) // the context does not end
	return search
}

func (s *testModel) propose(doc *document.Document) []tagger.Candidate {
	return s.search(doc).Candidates
}

func (s *testModel) explain(doc *document.Document, slot int, span document.Range) (float64, []tagger.Reason) {
	score, reasons, _ := new(tagger.Search).Explain(context.Background(), s.weights, doc, slot, span)
	return score, reasons
}

// best returns a slot's best candidate.
func (s *testModel) best(doc *document.Document, slot int) tagger.Candidate {
	own := slices.DeleteFunc(s.propose(doc), func(c tagger.Candidate) bool { return c.Slot != slot })
	own = append(own, tagger.Candidate{Score: math.Inf(-1)})
	return slices.MaxFunc(own, func(a, b tagger.Candidate) int { return cmp.Compare(a.Score, b.Score) })
}

func TestFusedWeightsProposeWhatEachLearnerDoes(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), newDefaultModel(t, 6)
	for i := range 25 {
		n := writeNote(random, 6, 8+300*(i%5/4)) // some span several blocks
		if served := s.propose(n.doc); !slices.Equal(served, s.teach(t, n)) || (i == 0) != (len(served) == 0) {
			t.Fatalf("note %d: the %d served candidates differ from the learners'", i, len(served))
		}
	}
	n := writeNote(random, 6, 8)
	for slot, want := range n.fillers {
		if got := s.best(n.doc, slot); got.Range != want {
			t.Errorf("slot %d is %q, want %q", slot, n.doc.Slice(got.Range), n.doc.Slice(want))
		}
	}
}

func TestAYoungSlotServesFewCandidatesBesidesItsOptions(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), newDefaultModel(t, 1)
	for range 5 {
		s.teach(t, writeNote(random, 1, 300))
	}
	n := writeNote(random, 1, 300)
	find := func(need tagger.Need) (found []document.Range) {
		var search tagger.Search
		if err := search.Run(t.Context(), s.weights, n.doc, need); err != nil {
			t.Fatal(err)
		}
		for _, c := range search.Candidates {
			found = append(found, c.Range)
		}
		return found
	}
	options := []document.Range{n.fillers[0]}
	for _, word := range regexp.MustCompile(`\pL+`).FindAllStringIndex(n.doc.Text, -1) {
		options = append(options, document.Range{Start: word[0], End: word[1]})
	}
	likely, all := find(tagger.Need{}), find(tagger.Need{Options: options})
	if len(likely) > 20 || len(all) <= len(likely) || !slices.Equal(likely, all[:len(likely)]) {
		t.Fatalf("the candidates are %v, and with options %v", likely, all)
	}
	for _, r := range all[len(likely):] {
		if !slices.Contains(options, r) || slices.Contains(likely, r) {
			t.Errorf("%q was added, and is no new option", n.doc.Slice(r))
		}
	}
	if found := find(tagger.Need{None: true}); len(found) > 0 {
		t.Errorf("a settled slot has the candidates %v", found)
	}
	if !slices.Contains(likely, n.fillers[0]) {
		t.Errorf("the filler is not among %v", likely)
	}
}

// Explain sums plainly: one node at a time, with no cached sums and no vector instructions.
func TestScoresEqualTheirExplanations(t *testing.T) {
	if testing.Short() {
		t.Skip("it explains every candidate")
	}
	random, s := rand.New(rand.NewPCG(3, 4)), newDefaultModel(t, 5)
	for range 10 {
		s.teach(t, writeNote(random, 5, 8))
	}
	n := writeNote(random, 5, 250)
	for _, c := range s.propose(n.doc) {
		if score, reasons := s.explain(n.doc, c.Slot, c.Range); score != c.Score || len(reasons) == 0 {
			t.Fatalf("%q scores %v, but its %d reasons give %v", n.doc.Slice(c.Range), c.Score, len(reasons), score)
		}
	}
	_, reasons := s.explain(n.doc, 0, n.fillers[0])
	if !slices.ContainsFunc(reasons[:10], func(r tagger.Reason) bool {
		return r.Weight > 0 && strings.Contains(r.Text, "cuea") && strings.HasPrefix(r.Feature, "lower(start > ")
	}) {
		t.Errorf("the cue is not among the first reasons: %+v", reasons[:10])
	}
}

func TestRestartingAndSnapshotsChangeNothing(t *testing.T) {
	random, unbroken, restarted := rand.New(rand.NewPCG(5, 6)), newDefaultModel(t, 1), newDefaultModel(t, 1)
	for range 15 {
		n := writeNote(random, 3, 8)
		n.fillers = n.fillers[:1]
		unbroken.teach(t, n)
		restarted.teach(t, n)
		state, _ := restarted.learners[0].MarshalBinary()
		restarted.learners[0] = restarted.NewLearner(nil)
		err := restarted.learners[0].UnmarshalBinary(state)
		if err := cmp.Or(err, restarted.weights.Apply(0, restarted.learners[0].Snapshot())); err != nil {
			t.Fatal(err)
		}
		want, _ := unbroken.learners[0].MarshalBinary()
		if !bytes.Equal(state, want) || restarted.weights.Digest(0) != unbroken.weights.Digest(0) {
			t.Fatal("the restarted learner differs")
		}
	}
	if patch := unbroken.learners[0].Snapshot(); restarted.weights.Apply(0, patch[:len(patch)-1]) == nil {
		t.Error("a truncated patch was taken")
	}
}

func TestAFillerMayCrossParagraphs(t *testing.T) {
	s := newDefaultModel(t, 1)
	write := func(words int) (*document.Document, document.Range) {
		filler := "Terms\n\n" + strings.Repeat("and so on, ", words) + "\n\nfor ever"
		doc := &document.Document{Text: "Hello,\n\n<" + filler + ">\n\nBye"}
		return doc, document.Range{Start: 9, End: 9 + len(filler)}
	}
	doc, filler := write(200)
	s.learn(t, 0, doc, tagger.Labels{Fillers: [][]document.Range{{filler}}, Complete: true})
	if doc, want := write(150); s.best(doc, 0).Range != want {
		t.Errorf("got %v, want %v", s.best(doc, 0), want)
	}
}

func TestAValueThatOccursTwiceFindsItsOccurrence(t *testing.T) {
	s := newDefaultModel(t, 1)
	write := func(items, total int) *document.Document {
		return &document.Document{Text: fmt.Sprintf("Items %d\nTotal %d", items, total)}
	}
	items, total := document.Range{Start: 6, End: 8}, document.Range{Start: 15, End: 17}
	s.learn(t, 0, write(20, 20), tagger.Labels{Fillers: [][]document.Range{{items, total}}, Complete: true})
	s.learn(t, 0, write(31, 36), tagger.Labels{Fillers: [][]document.Range{{total}}, Complete: true})
	s.learn(t, 0, write(45, 45), tagger.Labels{Fillers: [][]document.Range{{items, total}}, Complete: true})
	if got := s.best(write(72, 77), 0); got.Range != total {
		t.Errorf("got %v, want %v", got, total)
	}
}

func TestAWrongSpanIsUnlearned(t *testing.T) {
	random, s := rand.New(rand.NewPCG(7, 8)), newDefaultModel(t, 1)
	for range 5 {
		s.teach(t, writeNote(random, 1, 8))
	}
	n := writeNote(random, 1, 8)
	before, _ := s.explain(n.doc, 0, n.fillers[0])
	s.learn(t, 0, n.doc, tagger.Labels{Wrong: n.fillers})
	if after, _ := s.explain(n.doc, 0, n.fillers[0]); before < 0 || after > 0 {
		t.Errorf("its score went from %v to %v", before, after)
	}
}

func TestProposingConcurrently(t *testing.T) {
	random, s := rand.New(rand.NewPCG(9, 10)), newDefaultModel(t, 2)
	s.teach(t, writeNote(random, 2, 8))
	var group sync.WaitGroup
	docs := []*document.Document{writeNote(random, 2, 90).doc, writeNote(random, 2, 9).doc, {}, {Text: " \n"}}
	for _, doc := range docs {
		want := s.propose(doc)
		group.Go(func() {
			for range 20 {
				if !slices.Equal(s.propose(doc), want) {
					t.Error("the candidates changed")
				}
			}
		})
	}
	group.Wait()
}
