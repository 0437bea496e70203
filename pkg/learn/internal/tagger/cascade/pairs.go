package cascade

import (
	"context"

	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/tokens"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

const (
	// Pairs are chosen for one stretch of tokens at a time, which keeps the work in proportion to the
	// document. In each stretch a slot keeps basePairs, and one more for every TokensPerSpan.
	stretchTokens = 2048
	basePairs     = 16
	// TokensPerSpan is the fewest tokens that a long document has for each candidate of a slot.
	TokensPerSpan = 4
	// A begin is tried with the next endsTried likely ends at most, and keeps the best endsPerBegin.
	endsTried    = 4096
	endsPerBegin = 8
)

// pairSlot appends a slot's best pairs, given the tokens that may begin and end one.
func (w *proposer) pairSlot(
	ctx context.Context, slot int, model *slotModel, quota *tagger.Quota, begins, ends []tokens.Hit,
) {
	all := shortlist{from: len(w.pairs), limit: quota.Limit, bar: noBar}
	for len(begins) > 0 && ctx.Err() == nil {
		begins, ends = w.pairStretch(uint16(slot), model, all.bar, begins, ends)
		w.pairs = all.trimIfLong(w.pairs)
	}
	if len(w.pairs)-all.from > all.limit {
		w.pairs = all.trim(w.pairs)
	}
	quota.Exceeded = quota.Exceeded || all.cut
}

// pairStretch appends a slot's best pairs that begin in the same stretch as the first of the begins,
// and whose estimate is above bar. It returns the begins and ends that are left for later stretches.
func (w *proposer) pairStretch(
	slot uint16, model *slotModel, bar int32, begins, ends []tokens.Hit,
) (_, _ []tokens.Hit) {
	settings, seen := &w.cascade.settings, model.profile
	floor, pairFloor := model.floors(settings)
	maxDistance := model.maxDistance(settings)
	lastToken, gaps := w.scorer.Text.Last(), w.scorer.Text.Graph.Values(w.cascade.gap)
	before := (begins[0].Token - 1) / stretchTokens * stretchTokens
	length := int(min(lastToken-before, stretchTokens))
	best := shortlist{from: len(w.pairs), limit: basePairs + length/TokensPerSpan, bar: bar}
	weakRanks := model.weakRanks(length)
	if !w.training {
		best.weakRanks = weakRanks
	}
	paragraphEnd, highEnds := graph.None, ends
	for ; len(begins) > 0 && begins[0].Token <= before+stretchTokens; begins = begins[1:] {
		begin := begins[0]
		if begin.Score <= floor {
			continue
		}
		limit := min(begin.Token+maxDistance, lastToken)
		// To pass the bar, a pair needs a begin or an end above half of it.
		highEnds = firstAbove(highEnds, best.bar>>1, begin.Token, limit)
		if begin.Score <= best.bar>>1 && (len(highEnds) == 0 || highEnds[0].Token > limit) {
			continue
		}
		if !seen.paragraphs {
			paragraphEnd = max(paragraphEnd, begin.Token)
			for paragraphEnd < limit && gaps[paragraphEnd+1] != annotate.GapBlankLine {
				paragraphEnd++
			}
			limit = paragraphEnd
		}
		for len(ends) > 0 && ends[0].Token < begin.Token {
			ends = ends[1:]
		}
		own := len(w.pairs)
		for _, end := range ends[:min(len(ends), endsTried)] {
			if end.Token > limit {
				break
			}
			if rating := estimate(begin, end); rating > best.bar && end.Score > floor && begin.Score+end.Score > pairFloor {
				run := tokens.Run{First: begin.Token, Last: end.Token}
				w.addPair(own, pair{run: run, begin: begin.Score, end: end.Score, estimate: rating, slot: slot})
			}
		}
		w.pairs = best.trimIfLong(w.pairs)
	}
	w.pairs = best.trim(w.pairs)
	kept := w.pairs[best.from:]
	served := countServed(kept, weakRanks)
	for rank := range kept {
		kept[rank].rank, kept[rank].unserved = rankOf(rank), rank >= served
	}
	return begins, ends
}

// firstAbove drops hits until one from the token `first` on scores above least, or lies beyond the token `last`.
func firstAbove(hits []tokens.Hit, least int32, first, last graph.Node) []tokens.Hit {
	for len(hits) > 0 && (hits[0].Token < first || hits[0].Token <= last && hits[0].Score <= least) {
		hits = hits[1:]
	}
	return hits
}

// addPair keeps, in pairs[own:], the pairs of one begin that have the best estimates.
func (w *proposer) addPair(own int, p pair) {
	if len(w.pairs)-own < endsPerBegin {
		w.pairs = append(w.pairs, p)
		return
	}
	worst := &w.pairs[own]
	for i := own + 1; i < len(w.pairs); i++ {
		if byEstimate(w.pairs[i], *worst) > 0 {
			worst = &w.pairs[i]
		}
	}
	if p.estimate > worst.estimate {
		*worst = p
	}
}

// addOptions adds the pairs of the options that a slot needs scored, whatever their estimates, unless they are among
// the slot's pairs, which begin at the index `from`. The floors and the limit on length hold for them too.
func (w *proposer) addOptions(slot int, model *slotModel, from int, quota *tagger.Quota, hits [][]tokens.Hit) {
	if len(quota.Need.Options) == 0 {
		return
	}
	paired := make(map[tokens.Run]bool, len(w.pairs)-from)
	for _, p := range w.pairs[from:] {
		paired[p.run] = true
	}
	floor, pairFloor := model.floors(&w.cascade.settings)
	maxDistance, rank := model.maxDistance(&w.cascade.settings), rankOf(len(w.pairs)-from)
	for _, r := range quota.Need.Options {
		run := w.scorer.Text.Run(r)
		begin, end := tokens.ScoreAt(hits[tokens.Begin], run.First, floor), tokens.ScoreAt(hits[tokens.End], run.Last, floor)
		possible := min(begin, end) > floor && begin+end > pairFloor && run.Last-run.First <= maxDistance
		if possible && !paired[run] && len(w.pairs)-from < quota.Limit {
			paired[run] = true
			w.pairs = append(w.pairs, pair{run: run, begin: begin, end: end, slot: uint16(slot), rank: rank})
		}
	}
}
