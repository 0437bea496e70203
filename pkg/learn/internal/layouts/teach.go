package layouts

import (
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/text/normalize"
)

const (
	// The most contexts that a layout keeps for one slot. The oldest go first.
	maxRight, maxWrong = 12, 24
	// maxSupport is the most corrections that it takes to remove a right context.
	maxSupport = 3
	// Two occurrences of a value are equally likely to be meant if their distances differ by no more than tie.
	tie = 3
)

// teach changes a layout so that it gives an example's fillers, and nothing else. The example's
// variable words must have been marked.
func (m *Matcher) teach(layout *threshv1.Layout, e example) {
	for i, labels := range e.slots {
		slot := layout.Slots[i]
		for _, r := range labels.wrong {
			wrong := m.outline.contextOf(r)
			contradict(slot, wrong)
			addWrong(slot, wrong)
		}
		if labels.complete {
			m.teachSlot(i, slot, e)
		}
	}
	m.addWrongHits(layout, e)
	if !e.isComplete() {
		return // A line without a label may still hold a filler.
	}
	for _, opening := range m.outline.unexplainedLines(layout, e.taken()) {
		if !slices.Contains(layout.AmongRecords, opening) {
			layout.AmongRecords = keepLast(append(layout.AmongRecords, opening), maxAmongRecords)
		}
	}
}

func (m *Matcher) teachSlot(index int, slot *threshv1.LayoutSlot, e example) {
	labels := e.slots[index]
	slot.Reviewed++
	var wrong []context
	for _, h := range m.outline.search(nil, index, slot, 0) {
		if !labels.possible[h.run] {
			wrong = append(wrong, m.outline.contextOf(h.run))
		}
	}
	contradict(slot, wrong...)
	if len(labels.fillers) == 0 {
		return
	}
	slot.Filled++
	slot.Grouped = slot.Grouped || labels.grouped
	slot.Several = slot.Several || labels.grouped || len(labels.fillers) > 1
	slot.Convention = uint32(normalize.Convention(slot.Convention).With(labels.convention))
	runs := e.addFillers(slot, labels)
	for _, r := range runs {
		slot.Longest = max(slot.Longest, uint32(r.last-r.first+1))
	}
	lines := m.outline.linesOf(runs)
	if labels.grouped {
		lines = e.records
	}
	m.outline.learnBounds(slot, lines)
}

// addFillers adds the right contexts of a slot, and returns their runs. Of a value with several
// occurrences it takes the one that stands where fillers are known to. If none is known, it keeps them
// all as alternatives, until a later example tells them apart.
func (e example) addFillers(slot *threshv1.LayoutSlot, labels slotLabels) (taken []run) {
	var open [][]run
	for _, runs := range labels.fillers {
		if len(runs) == 1 {
			taken = append(taken, runs[0])
			addRight(slot, e.fillerContext(runs[0], labels), 0)
		}
	}
	for _, runs := range labels.fillers {
		if len(runs) == 1 {
			continue
		}
		runs, placed := e.outline.nearestRuns(slot, runs)
		if len(runs) == 1 || placed && !isUndecided(slot) {
			taken = append(taken, runs[0])
			addRight(slot, e.fillerContext(runs[0], labels), 0)
		} else {
			open = append(open, runs)
		}
	}
	if len(taken) > 0 || len(slot.Right) > 0 && !isUndecided(slot) {
		return taken
	}
	slot.Right = nil
	for _, runs := range open {
		for i, r := range runs[:min(len(runs), maxRight)] {
			taken = append(taken, r)
			addRight(slot, e.fillerContext(r, labels), uint32(i+1))
		}
	}
	return taken
}

// nearestRuns returns those of a value's occurrences that are nearest to the slot's right contexts.
// If none is near, it returns them all and false.
func (o *outline) nearestRuns(slot *threshv1.LayoutSlot, runs []run) (nearest []run, placed bool) {
	distances := make([]int, len(runs))
	for i, r := range runs {
		c := o.contextOf(r)
		_, distances[i] = c.nearest(slot.Right, baseWeights[:])
	}
	least := slices.Min(distances)
	if least > maxDistance {
		return runs, false
	}
	for extra := range tie + 1 {
		for i, r := range runs {
			if distances[i] == least+extra {
				nearest = append(nearest, r)
			}
		}
	}
	return nearest, true
}

// fillerContext returns the context that is remembered for a filler. The lines next to the first and
// the last record say nothing of the other records, so they are left out.
func (e example) fillerContext(r run, labels slotLabels) context {
	c := e.outline.contextOf(r)
	if !labels.grouped {
		return c
	}
	line := int(e.outline.lineOf[r.first])
	if line == e.records.first {
		c[cueLabelAbove], c[cueSkeletonAbove] = anything, anything
	}
	if line == e.records.last {
		c[cueLabelBelow], c[cueSkeletonBelow] = anything, anything
	}
	return c
}

// addRight adds or confirms a right context. One whose place is certain ends all alternatives.
func addRight(slot *threshv1.LayoutSlot, c context, alternative uint32) {
	if alternative == 0 {
		slot.Right = slices.DeleteFunc(slot.Right, func(other *threshv1.Context) bool { return other.Alternative != 0 })
	}
	added := &threshv1.Context{Cues: c[:], Support: 1, Alternative: alternative}
	if at := slices.IndexFunc(slot.Right, c.hasPlaceOf); at >= 0 {
		c.generalise(slot.Right[at])
		added.Support = min(slot.Right[at].Support+1, maxSupport)
		slot.Right = slices.Delete(slot.Right, at, at+1)
	}
	slot.Right = keepLast(append(slot.Right, added), maxRight)
	slot.Wrong = slices.DeleteFunc(slot.Wrong, c.matches)
	slot.Weights = weightsFor(slot.Right)
}

// contradict weakens the right contexts that match any which held no filler.
func contradict(slot *threshv1.LayoutSlot, wrong ...context) {
	slot.Right = slices.DeleteFunc(slot.Right, func(right *threshv1.Context) bool {
		if slices.ContainsFunc(wrong, func(c context) bool { return c.matches(right) }) {
			right.Support--
		}
		return right.Support == 0
	})
}

// addWrong adds a wrong context, unless nothing tells it from a right one.
func addWrong(slot *threshv1.LayoutSlot, c context) {
	if !slices.ContainsFunc(slot.Right, c.matches) && !slices.ContainsFunc(slot.Wrong, c.matches) {
		slot.Wrong = keepLast(append(slot.Wrong, &threshv1.Context{Cues: c[:]}), maxWrong)
	}
}

func keepLast[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

// addWrongHits remembers the hits that the layout still has beside an example's fillers.
func (m *Matcher) addWrongHits(layout *threshv1.Layout, e example) {
	m.outline.variable = m.outline.variable[:0] // The search must see what a served one would.
	m.searchAll(layout.Slots, 0, func(slot int) int { return limitOf(layout.Slots[slot]) })
	e.markVariable()
	for slot, labels := range e.slots {
		m.claims.Reset()
		for _, runs := range labels.fillers {
			if len(runs) == 1 {
				m.claim(hit{run: runs[0]})
			}
		}
		added := 0
		for _, h := range m.hits {
			if h.slot == slot && m.claim(h) && labels.complete && !labels.possible[h.run] && added < maxWrong/2 {
				addWrong(layout.Slots[slot], m.outline.contextOf(h.run))
				added++
			}
		}
	}
}
