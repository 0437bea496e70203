package layouts

import (
	"math"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
)

// contenders are those of a slot's right contexts that are still near enough for a hit, after some of a
// run's cues have been compared. Most runs have none left before their last word is looked at.
type contenders struct {
	slot  *threshv1.LayoutSlot
	limit int // on the distance of a hit
	list  [maxRight]contender
	count int
}

type contender struct {
	*threshv1.Context
	distance int // by the cues so far
}

func allContenders(slot *threshv1.LayoutSlot, limit int) contenders {
	all := contenders{slot: slot, limit: limit, count: len(slot.Right)}
	for i, right := range slot.Right {
		all.list[i].Context = right
	}
	return all
}

// narrow sets n to those of the earlier contenders that stay within the limit. To each one's distance it adds a
// penalty, and the cues from one up to but not including another. The earlier contenders are not changed.
func (n *contenders) narrow(earlier *contenders, c *context, from, to, penalty int) {
	n.slot, n.limit, n.count = earlier.slot, earlier.limit, 0
	for _, right := range earlier.list[:earlier.count] {
		right.distance += penalty
		right.distance += c.distanceWithin(n.limit-right.distance, right.Context, n.slot.Weights, from, to)
		if right.distance <= n.limit {
			n.list[n.count] = right
			n.count++
		}
	}
}

// gapSet has a bit for each of some values of cueGapBefore or cueGapAfter.
type gapSet uint32

const everyGap = gapSet(math.MaxUint32)

func (s gapSet) has(gap uint32) bool { return s>>gap&1 != 0 }

// gapsBefore returns the gaps after which the contenders' fillers began. A hit begins after one of them too.
func (n *contenders) gapsBefore() (gaps gapSet) {
	for _, right := range n.list[:n.count] {
		gaps |= 1 << right.Cues[cueGapBefore]
	}
	return gaps
}

// gapsAfter returns the gaps before which a run can end without passing the limit.
func (n *contenders) gapsAfter() (gaps gapSet) {
	for _, right := range n.list[:n.count] {
		gap := right.Cues[cueGapAfter]
		if gap == anything || right.distance+int(n.slot.Weights[cueGapAfter]) <= n.limit {
			return everyGap
		}
		gaps |= 1 << gap
	}
	return gaps
}

// breaks returns every break that any of the contenders' fillers had, as cueBreaks gives them.
func (n *contenders) breaks() (breaks uint32) {
	for _, right := range n.list[:n.count] {
		breaks |= right.Cues[cueBreaks]
	}
	return breaks
}
