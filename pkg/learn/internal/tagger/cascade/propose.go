package cascade

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/thresh-ie/thresh/pkg/learn/internal/feature"
	"github.com/thresh-ie/thresh/pkg/learn/internal/starter"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/tokens"
	"github.com/thresh-ie/thresh/pkg/learn/internal/winnow"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

const (
	// batchSize is how many pairs are sensed at once.
	batchSize = 256
	// maxTokenScore is the most that a begin or an end score counts, in either direction.
	maxTokenScore = 6 * winnow.One
	// A pair's own score is these percentages of its span score, and of its begin and end scores.
	spanShare, tokenShare = 70, 15
)

// pair is a begin with an end: a candidate while it is being scored.
type pair struct {
	run              tokens.Run
	begin, end, span int32  // the sums of the three classifiers
	agreement        int32  // the sum of the agreement features
	estimate         int32  // orders the pairs before they have a span score
	slot             uint16 // this and the rest are narrow, since pairs of 32 bytes sort faster
	rank             uint8
	// An unserved pair is too weak to be a candidate. Only a learner has such pairs: they teach the span
	// classifier what wrong spans look like.
	unserved bool
}

// rankOf returns the rank of a pair that has so many ahead of it. All high ranks are sensed alike.
func rankOf(ahead int) uint8 { return uint8(min(ahead, math.MaxUint8)) }

// ownScore is the pair's score without regard to the other pairs.
func (p *pair) ownScore() int32 {
	return int32((spanShare*int64(p.span) + tokenShare*int64(clip(p.begin)+clip(p.end))) / 100)
}

// score is what the slot's own classifiers make of the pair.
func (p *pair) score() float64 { return float64(p.ownScore()+p.agreement) / winnow.One }

func clip(score int32) int32 { return max(-maxTokenScore, min(maxTokenScore, score)) }

// proposer is the cascade's workspace. It finds and scores the pairs of one document at a time.
type proposer struct {
	cascade  *cascade
	scorer   tokens.Scorer
	pairs    []pair
	training bool // it keeps the unserved pairs too

	finder       starter.Finder
	finds        []find // of the slots with starters, by slot and run
	agreement    agreement
	proposals    []annotate.Proposal
	spanNodes    []graph.Node
	bySpan       feature.Sensed
	lists        feature.Lists
	summer       winnow.Summer
	keys, starts []uint32
}

func (w *proposer) Bytes() int {
	return w.scorer.Bytes() + 2*w.bySpan.Bytes() + cap(w.pairs)*int(unsafe.Sizeof(pair{})) +
		cap(w.agreement.related)*int(unsafe.Sizeof(topTwo{}))
}

func (w *proposer) load(doc *document.Document) {
	w.scorer.Load(doc)
	w.finder.Reset()
}

// propose sets pairs to the scored candidates of the loaded document, slot by slot. The floor must
// not be above that of any slot. If there is only one slot, the scorer keeps its hits afterwards.
func (w *proposer) propose(
	ctx context.Context, table *tokens.Table, slots []slotModel, quotas []tagger.Quota, floor int32,
) {
	w.pairs, w.finds = w.pairs[:0], w.finds[:0]
	w.scorer.EachSlot(ctx, table, len(slots), slotColumns, floor, func(slot int, hits [][]tokens.Hit) {
		if quotas[slot].Need.None {
			return
		}
		from := len(w.pairs)
		if slots[slot].profile.longest > 0 {
			w.pairSlot(ctx, slot, &slots[slot], &quotas[slot], hits[tokens.Begin], hits[tokens.End])
			w.addOptions(slot, &slots[slot], from, &quotas[slot], hits)
		}
		if slots[slot].starter != starter.None && ctx.Err() == nil {
			w.addFinds(slot, &slots[slot], from, &quotas[slot], hits)
		}
	})
	w.scoreSpans(ctx, w.pairs, slots)
	w.scoreAgreement(slots)
}

func (w *proposer) scoreSpans(ctx context.Context, pairs []pair, slots []slotModel) {
	for batch := range slices.Chunk(pairs, batchSize) {
		if ctx.Err() != nil {
			return
		}
		w.senseSpans(batch)
		for i := range batch {
			w.summer.Use(slots[batch[i].slot].spans)
		}
		w.starts = w.bySpan.AppendStarts(w.starts[:0])
		for i, sum := range w.summer.Sum(w.bySpan.Keys, w.starts) {
			batch[i].span = sum
		}
	}
}

// senseSpans sets bySpan to the pairs' features.
func (w *proposer) senseSpans(pairs []pair) {
	w.annotate(pairs)
	w.spanNodes = graph.Nodes(w.spanNodes, 1, graph.Node(len(pairs)))
	w.cascade.span.Run(&w.bySpan, w.scorer.Text.Graph, w.spanNodes)
}

// annotate puts the pairs into the graph, as its nodes of the type "span".
func (w *proposer) annotate(pairs []pair) {
	grade := func(score int32) uint32 { return uint32(clip(score)+maxTokenScore) / winnow.One }
	w.proposals = w.proposals[:0]
	for _, p := range pairs {
		w.proposals = append(w.proposals, annotate.Proposal{
			First: p.run.First,
			Last:  p.run.Last,
			Begin: grade(p.begin),
			End:   grade(p.end),
			Rank:  annotate.Bucket(uint32(p.rank)),
		})
	}
	w.cascade.spans.Describe(w.scorer.Text.Graph, w.proposals)
}

func (w *proposer) appendCandidates(to []tagger.Candidate, slots []slotModel) []tagger.Candidate {
	for i := range w.pairs {
		p := &w.pairs[i]
		if p.unserved {
			continue
		}
		score := w.finalScore(p, &slots[p.slot])
		to = append(to, tagger.Candidate{Range: w.scorer.Text.Range(p.run), Slot: int(p.slot), Score: score})
	}
	return to
}
