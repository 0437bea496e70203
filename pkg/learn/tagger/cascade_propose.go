package tagger

import (
	"cmp"
	"slices"

	"github.com/thresh-ie/thresh/pkg/learn/feature"
	"github.com/thresh-ie/thresh/pkg/learn/winnow"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// A slot's columns in a token table.
const (
	beginColumn = iota
	endColumn
	slotColumns
)

const (
	// In each stretch of tokens, a slot has at most baseCandidates, and one more for every
	// tokensPerCandidate. Stretches keep the work in proportion to a long document.
	stretchTokens      = 2048
	baseCandidates     = 16
	tokensPerCandidate = 4
	endsPerBegin       = 8
	// endsTried is how many likely ends a begin is tried with, however long a filler has been.
	endsTried = 4096
	// batchSpans is how many candidates are sensed at once.
	batchSpans = 256
	// surest is the most that a begin or end score counts, either way.
	surest = 6 * winnow.One
	// A candidate's score is these percentages of its span score, and of its begin and end scores.
	spanShare, tokenShare = 70, 15
)

// A young slot has seen few of the forms that its fillers take, so it proposes more freely: at
// first its floors are lower by youthfulFloor, and its fillers may be longer by youthfulTokens.
const (
	grownUp        = 63 // lessons
	youthfulFloor  = 2 * winnow.One
	youthfulTokens = 8
)

// cascadeSlot is what scoring needs of a slot, besides its token columns.
type cascadeSlot struct {
	span *winnow.Table
	extent
}

// extent is how far a slot looks for fillers.
type extent struct {
	longest    uint32 // in tokens; zero until a filler is taught
	paragraphs bool   // one held a blank line
	age        uint32 // lessons, up to grownUp
}

func (c *cascade) floors(e extent) (floor, pairFloor int32) {
	lower := youthfulFloor * int32(grownUp-e.age) / grownUp
	return fixed(c.Floor) - lower, fixed(c.PairFloor) - 2*lower
}

// reach is how many tokens after its first a candidate may end.
func (e extent) reach() uint32 { return e.longest + 1 + youthfulTokens*(grownUp-e.age)/grownUp }

// run is the tokens from first to last.
type run struct{ first, last graph.Node }

func (r run) compare(other run) int {
	return cmp.Compare(uint64(r.first)<<32|uint64(r.last), uint64(other.first)<<32|uint64(other.last))
}

// pair is a candidate.
type pair struct {
	run
	begin, end, span int32 // the three classifiers' sums
	agreed           int32
	rank, slot       uint32
}

// promise orders pairs before they are scored whole.
func (p *pair) promise() int32 {
	return min(p.begin, 2*winnow.One) + min(p.end, 2*winnow.One) - int32(min(p.last-p.first, 20))*(winnow.One/20)
}

func byPromise(a, b pair) int {
	if order := cmp.Compare(b.promise(), a.promise()); order != 0 {
		return order
	}
	return a.compare(b.run)
}

// alone is the pair's score before the other candidates are heard.
func (p *pair) alone() int32 {
	return int32((spanShare*int64(p.span) + tokenShare*int64(clip(p.begin)+clip(p.end))) / 100)
}

func (p *pair) score() float64 { return float64(p.alone()+p.agreed) / winnow.One }

func clip(score int32) int32 { return max(-surest, min(surest, score)) }

func fixed(x float64) int32 { return int32(x * winnow.One) }

// cascadeWorkspace is the memory for working on one document.
type cascadeWorkspace struct {
	*cascade
	tokenScorer

	agreement agreement
	pairs     []pair
	proposals []annotate.Proposal
	spanNodes []graph.Node
	bySpan    feature.Sensed
	summer    winnow.Summer
	starts    []uint32
}

// propose sets pairs to the scored candidates of the loaded document, slot by slot. It leaves
// in marks the tokens that score above floor, which is at most any slot's own.
func (w *cascadeWorkspace) propose(table *tokenTable, slots []cascadeSlot, floor int32) {
	w.findMarks(table, len(slots)*slotColumns, floor)
	w.pairs = w.pairs[:0]
	for i := range slots {
		begins, ends := w.marks[i*slotColumns+beginColumn], w.marks[i*slotColumns+endColumn]
		for len(begins) > 0 && slots[i].longest > 0 {
			begins, ends = w.pairUp(uint32(i), slots[i].extent, begins, ends)
		}
	}
	w.scoreSpans(w.pairs, slots)
	w.agree(slots)
}

// pairUp appends a slot's most promising pairs that begin in the stretch of the first of the
// begins. It returns the marks that are left for later stretches.
func (w *cascadeWorkspace) pairUp(slot uint32, e extent, begins, ends []mark) (_, _ []mark) {
	floor, pairFloor := w.floors(e)
	before := (begins[0].token - 1) / stretchTokens * stretchTokens
	from, paragraphEnd, gaps, reach := len(w.pairs), graph.None, w.graph.Values(w.gap), e.reach()
	for ; len(begins) > 0 && begins[0].token <= before+stretchTokens; begins = begins[1:] {
		begin := begins[0]
		if begin.score <= floor {
			continue
		}
		limit := min(begin.token+reach, w.tokens())
		if !e.paragraphs {
			for paragraphEnd = max(paragraphEnd, begin.token); paragraphEnd < limit && gaps[paragraphEnd+1] != annotate.GapBlankLine; {
				paragraphEnd++
			}
			limit = paragraphEnd
		}
		for len(ends) > 0 && ends[0].token < begin.token {
			ends = ends[1:]
		}
		own := len(w.pairs)
		for _, end := range ends[:min(len(ends), endsTried)] {
			if end.token > limit {
				break
			}
			if end.score > floor && begin.score+end.score > pairFloor {
				w.addPair(own, pair{run: run{begin.token, end.token}, begin: begin.score, end: end.score, slot: slot})
			}
		}
	}
	slices.SortFunc(w.pairs[from:], byPromise)
	w.pairs = w.pairs[:min(len(w.pairs), from+baseCandidates+int(min(w.tokens()-before, stretchTokens))/tokensPerCandidate)]
	for rank := range w.pairs[from:] {
		w.pairs[from+rank].rank = uint32(rank)
	}
	return begins, ends
}

// addPair keeps, in pairs[own:], the pairs of one begin that have the best ends.
func (w *cascadeWorkspace) addPair(own int, p pair) {
	if len(w.pairs)-own < endsPerBegin {
		w.pairs = append(w.pairs, p)
		return
	}
	worst := &w.pairs[own]
	for i := own + 1; i < len(w.pairs); i++ {
		if w.pairs[i].end <= worst.end {
			worst = &w.pairs[i]
		}
	}
	if p.end > worst.end {
		*worst = p
	}
}

func (w *cascadeWorkspace) scoreSpans(pairs []pair, slots []cascadeSlot) {
	for batch := range slices.Chunk(pairs, batchSpans) {
		w.senseSpans(batch)
		for i := range batch {
			w.summer.Use(slots[batch[i].slot].span)
		}
		w.starts = w.bySpan.AppendStarts(w.starts[:0])
		for i, sum := range w.summer.Sum(w.bySpan.Keys, w.starts) {
			batch[i].span = sum
		}
	}
}

// senseSpans sets bySpan to the pairs' features.
func (w *cascadeWorkspace) senseSpans(pairs []pair) {
	w.describe(pairs)
	w.spanNodes = graph.Nodes(w.spanNodes, 1, graph.Node(len(pairs)))
	w.span.Run(&w.bySpan, w.graph, w.spanNodes)
}

// describe makes the pairs the graph's spans.
func (w *cascadeWorkspace) describe(pairs []pair) {
	grade := func(score int32) uint32 { return uint32(clip(score)+surest) / winnow.One }
	w.proposals = w.proposals[:0]
	for _, p := range pairs {
		w.proposals = append(w.proposals, annotate.Proposal{
			First: p.first, Last: p.last, Begin: grade(p.begin), End: grade(p.end), Rank: annotate.Bucket(p.rank),
		})
	}
	w.spans.Describe(w.graph, w.proposals)
}

func (w *cascadeWorkspace) appendCandidates(to []Candidate) []Candidate {
	for i := range w.pairs {
		p := &w.pairs[i]
		to = append(to, Candidate{w.Range(w.graph, p.first, p.last), int(p.slot), p.score()})
	}
	return to
}
