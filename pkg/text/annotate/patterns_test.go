package annotate

import (
	"strings"
	"testing"

	"github.com/thresh-ie/thresh/pkg/text/document"
)

func TestPatterns(t *testing.T) {
	f := newFixture(t)
	for kind, examples := range map[uint32]string{
		patternNumber:   "1,234.50|7",
		patternCode:     "INV-2027-0042|235A",
		patternTime:     "3:30|3:30 p.m.|9am|noon|9.00 PM",
		patternDate:     "2027-01-02|2/1/27|17-Feb-93|3rd March 2027|Jan. 5, 2027",
		patternWeekday:  "Friday",
		patternMoney:    "$41.50|1.234,50 €|EUR 12",
		patternPhone:    "(555) 010-4477|+44 20 7946 0000|555-0100",
		patternEmail:    "Ana.Berg@mail.example",
		patternURL:      "https://shop.example/a?b=1",
		patternCapitals: "Conference Room",
		patternPerson:   "Dr. J. Okafor|Maria van Dijk|Mary O'Connell",
	} {
		for example := range strings.SplitSeq(examples, "|") {
			f.Annotate(&document.Document{Text: "see " + example + " and so on"})
			patterns := f.values("token", "pattern")
			inside := patterns[1 : len(patterns)-3]
			for i, got := range inside {
				if want := kind<<2 | bit(i == 0) | 2*bit(i == len(inside)-1); got != want {
					t.Errorf("%q: token %d has the pattern %d, want %d", example, i+1, got, want)
				}
			}
			if patterns[0]|patterns[len(patterns)-3] != 0 {
				t.Errorf("%q: the pattern spills over", example)
			}
		}
	}
}
