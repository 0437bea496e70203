package layouts

import (
	"cmp"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/internal/decode"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

const (
	// A layout is tried on a document that has leastSimilarity of its pairs. Of those layouts, only the
	// triedLayouts most similar are.
	leastSimilarity = 0.5
	triedLayouts    = 4
	// In a model of free text, many documents open alike, and trying their layouts would only cost time.
	leastFreeTextSimilarity = 0.75
	// It must then have leastFit and leastCoverage: see match.
	leastFit, leastCoverage = 0.4, 0.4
	// emptyFit is the fit of a layout that has no fillers to look for. One that finds its fillers fits better.
	emptyFit = 0.8
	// Outside records, a slot's hits may be at most maxSpread further than its nearest.
	maxSpread = 6
	// Hits up to nearDistance are sought first.
	nearDistance = maxSpread
)

// Matcher finds a document's layout, and the fillers that it gives. The zero value is ready for use, and
// keeps its memory from one document to the next.
type Matcher struct {
	doc        *document.Document
	words      []words.Word
	hasOutline bool // whether the outline is that of doc yet

	pairs   hashSet
	similar []match
	outline outline
	claims  decode.Claims
	hits    []hit
	best    match // that of the last call of Match
}

// match is one layout applied to one document.
type match struct {
	layout     *threshv1.Layout
	similarity float64
	hits       [][]hit // by slot, nearest first; the hits of a slot's alternatives may overlap
	// fit is the share of the layout's usual slots that have a hit, where a distant hit counts less.
	fit float64
	// coverage is the share of the document's pairs outside its fillers that the layout knows. It is
	// low for free text that only opens with the same few lines.
	coverage float64
	// hasGap says that a line among the records gave no filler, and is of no sort that is known there.
	hasGap bool
	// lacksLine says that the document lacks one of the layout's fixed lines.
	lacksLine bool
	// reworded says that the document may be another one in the same template: see isReworded.
	reworded bool
	runs     []run // of all hits
}

// score ranks the layouts of one document. A fixed line tells apart those that are otherwise alike.
func (m *match) score() float64 {
	const withoutLine = 0.7
	score := m.similarity * m.fit * m.coverage
	if m.lacksLine {
		score *= withoutLine
	}
	return score
}

// open makes a document the one that find works on.
func (m *Matcher) open(doc *document.Document, all []words.Word) {
	m.doc, m.words, m.hasOutline = doc, all, false
}

// readOutline reads the open document's outline, the first time that it is needed.
func (m *Matcher) readOutline() {
	if !m.hasOutline {
		m.outline.read(m.doc, m.words)
		m.hasOutline = true
	}
}

// find returns the one of some layouts that suits the open document best, or false if none does. Unless the kind
// is empty, it passes over the layouts of other kinds. If any layout is similar, it reads the outline.
func (m *Matcher) find(w *Weights, layouts []entry, kind string) (best match, found bool) {
	m.findSimilar(layouts, kind, w.readsFreeText())
	if len(m.similar) == 0 {
		return best, false
	}
	m.readOutline()
	for _, next := range m.similar {
		if found && next.similarity <= best.score() {
			break // Not even a perfect fit would win.
		}
		if m.apply(&next) && (!found || next.score() > best.score()) {
			best, found = next, true
		}
	}
	best.reworded = found && best.isReworded(m.doc)
	return best, found
}

func (m *Matcher) findSimilar(layouts []entry, kind string, freeText bool) {
	m.similar = m.similar[:0]
	if len(layouts) == 0 {
		return
	}
	m.pairs.read(m.words)
	for i := range layouts {
		e := &layouts[i]
		least := leastSimilarity
		if freeText && !e.hasRecords {
			least = leastFreeTextSimilarity
		}
		if !m.pairs.passes(&e.screen, least) || isOtherKind(e.layout, kind) {
			continue
		}
		if similarity := m.pairs.share(e.layout); similarity >= least {
			m.similar = append(m.similar, match{layout: e.layout, similarity: similarity})
		}
	}
	slices.SortFunc(m.similar, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), cmp.Compare(b.layout.LastExample, a.layout.LastExample))
	})
	m.similar = m.similar[:min(len(m.similar), triedLayouts)]
}

// apply completes a match, and says whether its layout suits the document. If not, it stops early.
func (m *Matcher) apply(to *match) (suits bool) {
	to.hits = m.chooseHits(to.layout.Slots)
	to.fit = fitOf(to.layout, to.hits)
	if to.fit < leastFit {
		return false
	}
	runs := to.runsBySlot()
	to.runs = slices.Concat(runs...)
	to.coverage = m.outline.coverage(to.layout, to.runs)
	if to.coverage < leastCoverage {
		return false
	}
	to.lacksLine = slices.Contains(m.outline.linesFound(to.layout.FixedLines), false)
	to.hasGap = len(m.outline.unexplainedLines(to.layout, runs)) > 0
	return true
}

func (m *match) runsBySlot() [][]run {
	runs := make([][]run, len(m.hits))
	for i, hits := range m.hits {
		for _, h := range hits {
			runs[i] = append(runs[i], h.run)
		}
	}
	return runs
}

func fitOf(layout *threshv1.Layout, hits [][]hit) float64 {
	if isEmpty(layout) {
		return emptyFit
	}
	var found, expected float64
	for i, slot := range layout.Slots {
		if !isUsual(slot) && len(hits[i]) == 0 {
			continue
		}
		expected++
		if len(hits[i]) > 0 {
			found += 1 - float64(hits[i][0].distance)/(2*maxDistance)
		}
	}
	return found / max(expected, 1)
}

// chooseHits returns each slot's hits, nearest first. Nearer hits take their words before further ones.
//
// A search for near hits passes over most lines, and in a known template it settles most slots. So the costlier
// search for distant hits comes second, and only for the slots that can still use one.
func (m *Matcher) chooseHits(slots []*threshv1.LayoutSlot) [][]hit {
	chosen := make([][]hit, len(slots))
	m.claims.Reset()
	chooseBetween := func(least, most int) {
		m.searchAll(slots, least, func(slot int) int { return min(most, furthestUseful(slots[slot], chosen[slot])) })
		for _, h := range m.hits {
			if h.distance >= least && isUseful(h, slots[h.slot], chosen[h.slot]) && m.claim(h) {
				chosen[h.slot] = append(chosen[h.slot], h)
			}
		}
	}
	chooseBetween(0, nearDistance)
	chooseBetween(nearDistance+1, maxDistance)
	return chosen
}

// searchAll sets hits to those of all slots, each up to its own limit, nearest first. It passes over a slot
// whose limit is below least.
func (m *Matcher) searchAll(slots []*threshv1.LayoutSlot, least int, limitFor func(slot int) int) {
	m.hits = m.hits[:0]
	for i, slot := range slots {
		if limit := limitFor(i); limit >= least {
			m.hits = m.outline.search(m.hits, i, slot, limit)
		}
	}
	slices.SortFunc(m.hits, nearestFirst)
}

// furthestUseful returns the greatest distance of a hit that may join those that a slot has, or -1 if none may.
func furthestUseful(slot *threshv1.LayoutSlot, chosen []hit) int {
	switch {
	case len(chosen) == 0:
		return limitOf(slot)
	case !slot.Several && !isUndecided(slot):
		return -1
	case slot.Grouped:
		return limitOf(slot)
	}
	return min(limitOf(slot), chosen[0].distance+maxSpread)
}

// isUseful says whether a hit may join those that its slot has. A slot with one filler takes one for each alternative.
func isUseful(h hit, slot *threshv1.LayoutSlot, chosen []hit) bool {
	sameAlternative := func(other hit) bool { return other.context.Alternative == h.context.Alternative }
	return h.distance <= furthestUseful(slot, chosen) && (slot.Several || !slices.ContainsFunc(chosen, sameAlternative))
}

// claim says whether a hit's words were still free, and takes them.
func (m *Matcher) claim(h hit) bool {
	return m.claims.Take(document.Range{Start: h.first, End: h.last + 1})
}

// isEmpty says whether a layout's documents have never had a filler, as those of a newsletter have not.
func isEmpty(layout *threshv1.Layout) bool {
	return !slices.ContainsFunc(layout.Slots, func(slot *threshv1.LayoutSlot) bool { return slot.Filled > 0 })
}

func isOtherKind(layout *threshv1.Layout, kind string) bool {
	return kind != "" && layout.Kind != "" && layout.Kind != kind
}

func hasRecords(layout *threshv1.Layout) bool {
	return slices.ContainsFunc(layout.Slots, (*threshv1.LayoutSlot).GetGrouped)
}

// isUsual says whether nearly all of a layout's documents have had a filler of the slot.
func isUsual(slot *threshv1.LayoutSlot) bool {
	return slot.Filled > 0 && 10*slot.Filled >= 9*slot.Reviewed
}

// byAlternative splits a slot's hits by their alternative, each part in text order. A slot whose
// place is known has one part, or none.
func byAlternative(hits []hit) (parts [][]hit) {
	sorted := slices.SortedFunc(slices.Values(hits), func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.context.Alternative, b.context.Alternative), a.first-b.first)
	})
	for i, h := range sorted {
		if i == 0 || h.context.Alternative != sorted[i-1].context.Alternative {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], h)
	}
	return parts
}
