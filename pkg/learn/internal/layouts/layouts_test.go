package layouts

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

var slots = []string{"code"}

// letter returns an example of the n-th of many templates that share no word.
func letter(template int, code string) tagger.Example {
	random := rand.New(rand.NewPCG(uint64(template), 1))
	var lines []string
	for range 6 {
		line := []byte("aaaaa aaaaa aaaaa")
		for i, c := range line {
			if c == 'a' {
				line[i] += byte(random.IntN(26))
			}
		}
		lines = append(lines, string(line))
	}
	before := strings.Join(lines[:3], "\n") + ": "
	filler := document.Range{Start: len(before), End: len(before) + len(code)}
	return tagger.Example{
		Doc:    &document.Document{Text: before + code + "\n" + strings.Join(lines[3:], "\n")},
		Labels: []tagger.Labels{{Complete: true, Fillers: [][]document.Range{{filler}}}},
	}
}

func fillersOf(w *Weights, doc *document.Document) []document.Range {
	var text words.Text
	var m Matcher
	text.Read(doc.Text)
	if _, ok := m.Match(w, doc, &text, ""); !ok {
		return nil
	}
	fillers, _ := m.Fillers(doc, 0, nil)
	return fillers
}

func fillerOf(w *Weights, doc *document.Document) string {
	if fillers := fillersOf(w, doc); len(fillers) > 0 {
		return doc.Slice(fillers[0])
	}
	return ""
}

func TestTheOldestSingleLayoutMakesRoomAndPatchesKeepUp(t *testing.T) {
	learner, served := NewLearner(slots), NewWeights(slots)
	for range 1 + freeTextStreak { // So many documents without a known layout count as free text.
		learner.Learn(letter(0, "17-3"), nil)
	}
	for template := 1; template <= MaxLayouts; template++ {
		learner.Learn(letter(template, "17-3"), nil)
		if err := served.Apply(learner.Delta()); err != nil || served.Digest() != learner.Digest() {
			t.Fatalf("after %d templates, the served weights differ: %v", template, err)
		}
	}
	if _, kept := served.index(2 + freeTextStreak); kept || len(served.layouts) != MaxLayouts || served.Recurring() != 1 {
		t.Errorf("%d layouts, of which %d recur; the oldest single one is kept: %v",
			len(served.layouts), served.Recurring(), kept)
	}
	if got := fillerOf(served, letter(0, "905-12").Doc); got != "905-12" {
		t.Errorf("the layout that recurred gives %q", got)
	}

	restored := NewLearner(slots)
	if err := restored.UnmarshalBinary(learner.Snapshot()); err != nil {
		t.Fatal(err)
	}
	for _, l := range []*Learner{learner, restored} {
		l.Learn(letter(7, "1"), nil)
	}
	if string(restored.Snapshot()) != string(learner.Snapshot()) {
		t.Error("a restored learner learns otherwise")
	}
}

func TestACloneIsNotChangedByLaterPatches(t *testing.T) {
	learner, served := NewLearner(slots), NewWeights(slots)
	clone := served.Clone()
	learner.Learn(letter(1, "17-3"), nil)
	if err := served.Apply(learner.Delta()); err != nil {
		t.Fatal(err)
	}
	doc := letter(1, "5-5").Doc
	if fillerOf(served, doc) != "5-5" || fillerOf(clone, doc) != "" {
		t.Errorf("the weights give %q, and their clone %q", fillerOf(served, doc), fillerOf(clone, doc))
	}
	if NewWeights([]string{"two", "slots"}).Apply(learner.Snapshot()) == nil {
		t.Error("weights for other slots took the patch")
	}
}

func TestALayoutKnowsADocumentThatIsNearlyAllRecordsAndNotOneThatOnlyOpensLikeIt(t *testing.T) {
	const frame = "Thank you for your order\nWe have packed these things\nand will send them today\n"
	const closing = "Write to us if anything is missing\n"
	order := func(records int) (e tagger.Example) {
		text, labels := frame, tagger.Labels{Complete: true}
		for i := range records {
			text += "* "
			labels.Fillers = append(labels.Fillers, []document.Range{{Start: len(text), End: len(text) + len("aaaaa aaaaa aaaaa")}})
			labels.Records = append(labels.Records, i)
			text += letter(i, "").Doc.Text[:len("aaaaa aaaaa aaaaa\n")]
		}
		return tagger.Example{Doc: &document.Document{Text: text + closing}, Labels: []tagger.Labels{labels}}
	}
	learner, served := NewLearner(slots), NewWeights(slots)
	for records := 2; records < 6; records++ {
		learner.Learn(order(records), nil)
	}
	if err := served.Apply(learner.Delta()); err != nil {
		t.Fatal(err)
	}
	for _, bullet := range []string{"* ", "- "} {
		doc := &document.Document{Text: strings.ReplaceAll(order(200).Doc.Text, "* ", bullet)}
		if got := fillersOf(served, doc); len(got) != 200 {
			t.Errorf("an order of 200 records after %q has %d fillers", bullet, len(got))
		}
	}
	prose := order(1).Doc.Text
	for i := range 10 {
		prose += letter(i, "").Doc.Text + "\n"
	}
	if got := fillersOf(served, &document.Document{Text: prose}); len(got) > 0 {
		t.Errorf("a long text that opens like an order has the fillers %v", got)
	}
}
