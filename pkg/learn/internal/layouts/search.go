package layouts

import (
	"cmp"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
)

const (
	// A run may fill a slot if its distance from a right context is at most maxDistance. If a slot
	// repeats, every such run is taken and not only the nearest, so the limit is lower.
	maxDistance       = 18
	maxRepeatDistance = 13
	// A line on the wrong side of one of a slot's bounds is further by boundWeight.
	boundWeight       = 2
	repeatBoundWeight = 11
	// A filler may have twice as many words as the longest that was taught, and extraWords more.
	// Longer fillers than maxWords are left to the tagger.
	extraWords, maxWords = 16, 256
)

// hit is a run that is nearer to a right context of a slot than to any wrong one.
type hit struct {
	run
	slot     int
	distance int
	context  *threshv1.Context // the right one
}

func nearestFirst(a, b hit) int {
	return cmp.Or(
		a.distance-b.distance, cmp.Compare(b.context.Support, a.context.Support),
		a.first-b.first, a.last-b.last, a.slot-b.slot, cmp.Compare(a.context.Alternative, b.context.Alternative),
	)
}

// limitOf returns the greatest distance that a hit of a slot may have.
func limitOf(slot *threshv1.LayoutSlot) int {
	if slot.Several {
		return maxRepeatDistance
	}
	return maxDistance
}

// search appends the hits of one slot, up to a distance. They may overlap.
func (o *outline) search(hits []hit, index int, slot *threshv1.LayoutSlot, limit int) []hit {
	if len(slot.Right) == 0 {
		return hits
	}
	bounds, all := o.boundsOf(slot), allContenders(slot, limit)
	gapsBefore := all.gapsBefore()
	var c context
	var ofLine, ofFirst contenders
	for number, l := range o.lines {
		o.describeLine(&c, number)
		ofLine.narrow(&all, &c, 0, firstWordCues, bounds.crossed(number)*boundWeightOf(slot))
		for first := l.first; first <= l.last && ofLine.count > 0; first++ {
			if !gapsBefore.has(o.gapBefore(first)) {
				continue
			}
			o.describeFirst(&c, first)
			ofFirst.narrow(&ofLine, &c, firstWordCues, lastWordCues, 0)
			if ofFirst.count == 0 {
				continue
			}
			if best, found := o.bestEnd(&c, first, &ofFirst); found && !c.resemblesWrong(slot, best.context) {
				best.slot = index
				hits = append(hits, best)
			}
		}
	}
	return hits
}

// bestEnd returns the nearest of the runs that begin at a word, and completes c to its context. It returns
// false if none is within the limit.
func (o *outline) bestEnd(c *context, first int, rights *contenders) (best hit, found bool) {
	var bestContext context
	best.distance = rights.limit + 1
	gapsAfter, breaks := rights.gapsAfter(), rights.breaks()
	inside := o.beginInside(first)
	end := min(first+min(2*int(rights.slot.Longest)+extraWords, maxWords), len(o.text.Words))
	for last := first; last < end; last++ {
		if last > first {
			inside.add(o.text.Words[last])
		}
		if known(inside.breaks)&^breaks != 0 {
			break
		}
		if !gapsAfter.has(o.gapBefore(last + 1)) {
			continue
		}
		o.describeLast(c, last, inside)
		for _, right := range rights.list[:rights.count] {
			if c[cueBreaks]&^right.Cues[cueBreaks] != 0 {
				continue // Its filler did not have all the breaks that this run has.
			}
			room := best.distance - 1 - right.distance
			if d := c.distanceWithin(room, right.Context, rights.slot.Weights, lastWordCues, cueCount); d <= room {
				best, bestContext, found = hit{run: run{first, last}, distance: right.distance + d, context: right.Context}, *c, true
			}
		}
	}
	if found {
		*c = bestContext
	}
	return best, found
}

func boundWeightOf(slot *threshv1.LayoutSlot) int {
	if slot.Several {
		return repeatBoundWeight
	}
	return boundWeight
}
