package layouts

import (
	"math"
	"math/bits"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/vector"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// A layout is recognised by its pairs of adjacent words, and not by its sender, since mail is forwarded.
const (
	// maxPairs is how many pairs a layout keeps. Those with the smallest hashes are a fair sample.
	maxPairs = 160
	// A document with fewer pairs outside its fillers, or with fewer lines, has no layout.
	leastPairs = 8
	leastLines = 4

	// A pair's regularity begins at firstRegularity in a layout's first example, and at laterRegularity
	// in a later one. An example that has the pair moves it half way to 255, and one that lacks it leaves
	// a quarter. Below leastRegularity it is dropped.
	firstRegularity = 128
	laterRegularity = 40
	leastRegularity = 20
)

// pairAt returns the hash of a word together with the one before it in its line.
func pairAt(all []words.Word, i int) uint32 {
	if all[i].OpensLine() {
		return graph.Mix(0, all[i].Hash)
	}
	return graph.Mix(all[i-1].Hash, all[i].Hash)
}

// hashSet is a Bloom filter with one hash, such as of a document's pairs. It has about one false member in 64.
type hashSet []uint64

func (s *hashSet) read(all []words.Word) {
	s.reset(len(all))
	for i := range all {
		s.add(pairAt(all, i))
	}
}

// reset empties the set, and makes room for so many members.
func (s *hashSet) reset(members int) { *s = vector.Zeros(*s, 1<<bits.Len(uint(members))) }

func (s hashSet) add(hash uint32) { s[int(hash>>6)&(len(s)-1)] |= 1 << (hash & 63) }

// count is 1 for a member, and else 0.
func (s hashSet) count(hash uint32) int { return int(s[int(hash>>6)&(len(s)-1)] >> (hash & 63) & 1) }

// share returns the share of a layout's pairs that the document has, weighted by their regularity.
func (s hashSet) share(layout *threshv1.Layout) float64 {
	found, all := 0, 0
	for i, pair := range layout.Pairs {
		all += int(layout.Regularity[i])
		found += s.count(pair) * int(layout.Regularity[i])
	}
	return float64(found) / float64(max(all, 1))
}

// screen is a few of a layout's regular pairs. They are enough to rule out most layouts.
type screen [16]uint32

func screenOf(layout *threshv1.Layout) (s screen) {
	var regular []uint32
	for i, pair := range layout.Pairs {
		if layout.Regularity[i] >= firstRegularity {
			regular = append(regular, pair)
		}
	}
	for i := 0; i < len(s) && len(regular) > 0; i++ {
		s[i] = regular[i%len(regular)]
	}
	return s
}

// passes says whether a document may have some similarity to the screen's layout.
func (s hashSet) passes(screen *screen, similarity float64) bool {
	const sampleError = 0.25
	found := 0
	for _, pair := range screen {
		found += s.count(pair)
	}
	return float64(found) >= (similarity-sampleError)*float64(len(screen))
}

// coverage returns the share of the document's pairs that a layout knows, among those that its sample
// could hold. It leaves out the lines with fillers, of which a document may have any number.
func (o *outline) coverage(layout *threshv1.Layout, fillers []run) float64 {
	largest := uint32(math.MaxUint32)
	if len(layout.Pairs) == maxPairs {
		largest = layout.Pairs[maxPairs-1]
	}
	known, all := 0, 0
	var seen hashSet
	seen.reset(len(o.text.Words))
	for line, filled := range o.filledLines(fillers) {
		for i := o.lines[line].first; i <= o.lines[line].last; i++ {
			pair := pairAt(o.text.Words, i)
			if pair > largest || seen.count(pair) > 0 {
				continue
			}
			seen.add(pair)
			if _, found := slices.BinarySearch(layout.Pairs, pair); found {
				known++
				all++
			} else if !filled {
				all++
			}
		}
	}
	return float64(known) / float64(max(all, 1))
}

// fixedPairs returns an example's pairs that hold no variable word, sorted. Of a forwarded mail it
// takes only the forwarded part.
func (o *outline) fixedPairs(doc *document.Document) (pairs []uint32) {
	for i := o.firstOwnWord(doc); i < len(o.text.Words); i++ {
		if !o.variable[i] && (o.text.Words[i].OpensLine() || !o.variable[i-1]) {
			pairs = append(pairs, pairAt(o.text.Words, i))
		}
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

// learnPairs merges an example's sorted pairs into a layout's.
func learnPairs(layout *threshv1.Layout, pairs []uint32) {
	old, oldRegularity := layout.Pairs, layout.Regularity
	layout.Pairs, layout.Regularity = nil, nil
	fresh := byte(laterRegularity)
	if len(old) == 0 {
		fresh = firstRegularity
	}
	for len(old)+len(pairs) > 0 && len(layout.Pairs) < maxPairs {
		var pair uint32
		var regularity byte
		switch {
		case len(pairs) == 0 || len(old) > 0 && old[0] < pairs[0]:
			pair, regularity = old[0], oldRegularity[0]/4
			old, oldRegularity = old[1:], oldRegularity[1:]
		case len(old) == 0 || pairs[0] < old[0]:
			pair, regularity = pairs[0], fresh
			pairs = pairs[1:]
		default:
			pair, regularity = old[0], 128+oldRegularity[0]/2
			old, oldRegularity, pairs = old[1:], oldRegularity[1:], pairs[1:]
		}
		if regularity >= leastRegularity {
			layout.Pairs = append(layout.Pairs, pair)
			layout.Regularity = append(layout.Regularity, regularity)
		}
	}
}
