package layouts

import (
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// The cues of a context. They come in three parts, by what they depend on, so that a search can give
// up on a line or a first word before it has tried any last word.
const (
	// These depend on the line in which the run begins.
	cueSkeleton = iota
	cueLabelAbove
	cueSkeletonAbove
	cueLabelBelow
	cueSkeletonBelow

	// These depend on its first word.
	cueGapBefore
	cueBefore1
	cueBefore2
	cueBefore3
	cueLabel
	cueColumn // its column's header
	cueCell   // its cell's place in the line, which counts only without a header
	cueElement
	cueFirst

	// These depend on its last word too.
	cueGapAfter
	cueAfter1
	cueAfter2
	cueBreaks
	cueWording // whether it is words, or else a number, a date or a code
	cueLast
	cueShape

	cueCount
	firstWordCues = cueGapBefore
	lastWordCues  = cueGapAfter
	contentCues   = cueWording // The cues before these say where a run stands, and these how it is written.
)

// context is a hash for each cue. The distance between two contexts is the sum of the weights of
// the cues in which they differ.
type context [cueCount]uint32

// anything is the value of a cue that read a variable word. It matches every value.
const anything = 0

// baseWeights are the weights of cues whose value is the same for all of a slot's fillers.
var baseWeights = [cueCount]byte{
	cueSkeleton: 4, cueLabelAbove: 4, cueSkeletonAbove: 2, cueLabelBelow: 3, cueSkeletonBelow: 2,
	cueGapBefore: 10, cueBefore1: 6, cueBefore2: 4, cueBefore3: 3, cueLabel: 6,
	cueColumn: 10, cueCell: 10, cueElement: 3, cueFirst: 4,
	cueGapAfter: 10, cueAfter1: 6, cueAfter2: 4, cueBreaks: 12, cueWording: 4, cueLast: 2, cueShape: 2,
}

// weightsFor returns the weights of a slot's cues. A cue counts less the more values it has taken.
func weightsFor(right []*threshv1.Context) []byte {
	weights := slices.Clone(baseWeights[:])
	var values []uint32
	for cue := range weights {
		if cue == cueGapBefore || cue == cueColumn || cue == cueCell || cue == cueGapAfter {
			continue // Each value of these marks a place of its own.
		}
		values = values[:0]
		for _, c := range right {
			if value := c.Cues[cue]; value != anything && c.Alternative == 0 && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		weights[cue] /= byte(max(len(values), 1))
	}
	return weights
}

// distance compares the cues from one up to but not including another.
func (c *context) distance(stored *threshv1.Context, weights []byte, from, to int) int {
	return c.distanceWithin(far, stored, weights, from, to)
}

// distanceWithin is like distance, but stops once the sum passes a limit. It then returns some value above that.
func (c *context) distanceWithin(limit int, stored *threshv1.Context, weights []byte, from, to int) (sum int) {
	values, weightOf := (*context)(stored.Cues), (*[cueCount]byte)(weights)
	for cue := from; cue < to && sum <= limit; cue++ {
		if cue == cueCell && c[cueColumn] != anything && values[cueColumn] != anything {
			continue
		}
		// The minimum is 1 only if the values differ and neither is anything, which is zero. A branch on that
		// would often be mispredicted.
		sum += int(weightOf[cue]) * int(min(values[cue], c[cue], values[cue]^c[cue], 1))
	}
	return sum
}

// nearest returns the index of the nearest of some stored contexts, and its distance. Without any,
// these are -1 and far.
func (c *context) nearest(stored []*threshv1.Context, weights []byte) (index, least int) {
	index, least = -1, far
	for i, other := range stored {
		if d := c.distance(other, weights, 0, cueCount); d < least {
			index, least = i, d
		}
	}
	return index, least
}

// resemblesWrong says whether a context is at least as near to one of a slot's wrong contexts as to a
// right one. Where a run stands decides, and how it is written only breaks a tie.
func (c *context) resemblesWrong(slot *threshv1.LayoutSlot, right *threshv1.Context) bool {
	rank := func(stored *threshv1.Context) int {
		return far*c.distance(stored, slot.Weights, 0, contentCues) + c.distance(stored, slot.Weights, contentCues, cueCount)
	}
	own := rank(right)
	return slices.ContainsFunc(slot.Wrong, func(wrong *threshv1.Context) bool { return rank(wrong) <= own })
}

// far is more than any distance.
const far = 1 << 10

// contextOf returns the context of a run.
func (o *outline) contextOf(r run) (c context) {
	o.describeLine(&c, int(o.lineOf[r.first]))
	o.describeFirst(&c, r.first)
	inside := o.beginInside(r.first)
	for i := r.first + 1; i <= r.last; i++ {
		inside.add(o.text.Words[i])
	}
	o.describeLast(&c, r.last, inside)
	return c
}

// known makes a cue's value of a hash.
func known(hash uint32) uint32 { return hash<<1 | 1 }

func (o *outline) describeLine(c *context, index int) {
	c[cueSkeleton] = known(o.lines[index].skeleton)
	c[cueLabelAbove], c[cueSkeletonAbove] = o.describeNeighbour(index - 1)
	c[cueLabelBelow], c[cueSkeletonBelow] = o.describeNeighbour(index + 1)
}

func (o *outline) describeNeighbour(index int) (label, skeleton uint32) {
	if index < 0 || index == len(o.lines) {
		return known(0), known(0)
	}
	l := &o.lines[index]
	if o.varies(l.first, l.labelEnd) {
		return anything, known(l.skeleton)
	}
	return known(l.label), known(l.skeleton)
}

func (o *outline) describeFirst(c *context, first int) {
	l := &o.lines[o.lineOf[first]]
	c[cueGapBefore] = o.gapBefore(first)
	c[cueBefore1] = o.wordIn(l, first-1)
	c[cueBefore2] = o.wordIn(l, first-2)
	c[cueBefore3] = o.wordIn(l, first-3)
	c[cueColumn], c[cueCell] = o.columns[first], known(o.cells[first])
	c[cueElement] = known(o.elements[first])
	c[cueFirst] = known(material(o.text.Words[first]))
	var label uint32
	labelEnd := min(l.labelEnd, first)
	for _, w := range o.text.Words[l.first:labelEnd] {
		label = graph.Mix(label, w.Hash)
	}
	c[cueLabel] = known(label)
	if o.varies(l.first, labelEnd) {
		c[cueLabel] = anything
	}
}

func (o *outline) describeLast(c *context, last int, inside inside) {
	l := &o.lines[o.lineOf[last]]
	c[cueGapAfter] = o.gapBefore(last + 1)
	c[cueAfter1] = o.wordIn(l, last+1)
	c[cueAfter2] = o.wordIn(l, last+2)
	if last == l.last { // The gap says so already.
		c[cueAfter1], c[cueAfter2] = anything, anything
	}
	c[cueBreaks] = known(inside.breaks)
	c[cueLast] = known(material(o.text.Words[last]))
	c[cueShape] = known(inside.shape)
	c[cueWording] = known(min(inside.lettered/2, 1))
	if inside.lettered > 2 { // Names and titles have no shape to go by.
		c[cueShape] = anything
	}
}

// gapBefore does not tell a blank line from a line break, since mail programs add and drop those.
func (o *outline) gapBefore(word int) uint32 {
	if word == len(o.text.Words) {
		return known(annotate.GapLineBreak)
	}
	return known(uint32(max(o.text.Words[word].Gap, annotate.GapLineBreak)))
}

// wordIn returns the cue for a word of a line. Beyond the line's ends, and beyond a variable word,
// there is none to compare.
func (o *outline) wordIn(l *line, word int) uint32 {
	switch {
	case word < l.first || word > l.last:
		return known(0)
	case o.varies(word, word+1):
		return anything
	}
	return known(o.text.Words[word].Hash)
}

// inside sums up the words of a run.
type inside struct {
	breaks   uint32 // has a bit for a line break within the run, and one for the edge of a cell
	shape    uint32 // a hash of its marks, and of its stretches of letters and of digits
	lettered uint32 // how many of its words are of letters
	last     uint32 // what was last added to shape
}

func (o *outline) beginInside(first int) (i inside) {
	w := o.text.Words[first]
	w.Gap = annotate.GapNone
	i.add(w)
	return i
}

func (i *inside) add(w words.Word) {
	if w.Gap <= annotate.GapWide {
		i.breaks |= 1 << max(w.Gap, annotate.GapLineBreak)
	}
	part := material(w)
	if isLetters(w) {
		i.lettered++
	}
	if w.Class == words.Mark {
		part = w.Hash
	}
	if part != i.last {
		i.shape, i.last = graph.Mix(i.shape, part), part
	}
}

// hasPlaceOf says whether a stored context differs at most in how its filler is written.
func (c *context) hasPlaceOf(stored *threshv1.Context) bool {
	return slices.Equal(c[:contentCues], stored.Cues[:contentCues])
}

// generalise makes the cues in which a stored context differs match anything.
func (c *context) generalise(stored *threshv1.Context) {
	for cue, value := range stored.Cues {
		if c[cue] != value {
			c[cue] = anything
		}
	}
}

// matches says whether no cue tells a stored context from this one.
func (c *context) matches(stored *threshv1.Context) bool {
	return c.distance(stored, baseWeights[:], 0, cueCount) == 0
}
