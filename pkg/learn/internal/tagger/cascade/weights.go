package cascade

import (
	"context"
	"math"
	"slices"

	"github.com/thresh-ie/thresh/pkg/learn/internal/starter"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/tokens"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/workspace"
	"github.com/thresh-ie/thresh/pkg/learn/internal/winnow"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

type weights struct {
	cascade *cascade
	owner   workspace.Owner
	served  tokens.Served
	slots   []slotModel // kept in step with served by refresh
}

func (c *cascade) NewWeights(units [][]string) tagger.Weights {
	served, slots := tokens.NewServed(len(units), slotColumns, profileBytes), make([]slotModel, len(units))
	for i, unit := range units {
		slots[i].starter = c.starterOf(unit)
		served.Slots[i].Header = newHeader(slots[i].starter)
	}
	return c.newWeights(workspace.NewOwner(), served, slots)
}

func (c *cascade) newWeights(owner workspace.Owner, served tokens.Served, slots []slotModel) *weights {
	w := &weights{cascade: c, owner: owner, served: served, slots: slots}
	for slot := range w.slots {
		w.refresh(slot)
	}
	return w
}

// refresh reads a slot's header. A slot that has been taught no filler has no pairs of its own, so its
// token classifiers are muted.
func (w *weights) refresh(slot int) {
	header := w.served.Slots[slot].Header
	seen := decodeProfile(header)
	w.slots[slot] = slotModel{spans: w.served.Own(slot), profile: seen, starter: w.slots[slot].starter, blend: decodeBlend(header)}
	for column := range slotColumns {
		w.served.Table.SetMuted(slot*slotColumns+column, seen.longest == 0)
	}
}

func (w *weights) Apply(unit int, patch []byte) error {
	err := w.served.Apply(unit, patch)
	w.refresh(unit)
	return err
}

func (w *weights) Clone() tagger.Weights {
	return w.cascade.newWeights(w.owner, w.served.Clone(), slices.Clone(w.slots))
}

func (w *weights) Slots() int { return len(w.slots) }

func (w *weights) Digest(unit int) uint64 { return w.served.Slots[unit].Digest() }

func (w *weights) Bytes() int { return w.served.Bytes() }

func (w *weights) Propose(
	ctx context.Context, to []tagger.Candidate, doc *document.Document, quotas []tagger.Quota,
) []tagger.Candidate {
	if !slices.ContainsFunc(w.slots, slotModel.proposes) {
		return to
	}
	if !slices.ContainsFunc(w.slots, func(slot slotModel) bool { return slot.profile.age > 0 }) {
		work := w.cascade.pool.Take(w.owner, len(doc.Text))
		to = work.appendFinds(to, doc.Text, w.slots, quotas)
		w.cascade.pool.Give(work, w.owner, len(doc.Text))
		return to
	}
	work := w.open(ctx, doc, quotas)
	to = work.appendCandidates(to, w.slots)
	w.cascade.pool.Give(work, w.owner, work.scorer.Text.Unload())
	return to
}

// open returns a proposer that holds the document's scored pairs.
func (w *weights) open(ctx context.Context, doc *document.Document, quotas []tagger.Quota) *proposer {
	floor := int32(math.MaxInt16)
	for i := range w.slots {
		if own, _ := w.slots[i].floors(&w.cascade.settings); w.slots[i].profile.longest > 0 && !quotas[i].Need.None {
			floor = min(floor, own)
		}
	}
	work := w.cascade.pool.Take(w.owner, len(doc.Text))
	work.load(doc)
	work.training = false
	work.propose(ctx, &w.served.Table, w.slots, quotas, floor)
	return work
}

func (w *weights) Explain(
	ctx context.Context, doc *document.Document, quotas []tagger.Quota, slot int, span document.Range,
) (float64, []tagger.Reason) {
	work := w.open(ctx, doc, quotas)
	score, reasons := w.explain(work, slot, work.scorer.Text.Run(span))
	w.cascade.pool.Give(work, w.owner, work.scorer.Text.Unload())
	return score, tagger.HeaviestFirst(reasons)
}

// explain scores one run through all the stages, a feature at a time.
func (w *weights) explain(work *proposer, slot int, run tokens.Run) (float64, []tagger.Reason) {
	if run.First == graph.None {
		return -2 * maxTokenScore / winnow.One, nil
	}
	proposed := slices.DeleteFunc(work.pairs, func(other pair) bool { return int(other.slot) != slot })
	p := pair{run: run, slot: uint16(slot), rank: rankOf(len(proposed))}
	at := slices.IndexFunc(proposed, func(other pair) bool { return other.run == run })
	if at >= 0 {
		p.rank = proposed[at].rank
	}

	const percent = 0.01 / winnow.One
	fused, spans, first := w.served.Table.Weights, w.slots[slot].spans, slot*slotColumns
	begin := tagger.Classifier{Name: "begin", Table: fused, Column: first + tokens.Begin, Scale: tokenShare * percent}
	end := tagger.Classifier{Name: "end", Table: fused, Column: first + tokens.End, Scale: tokenShare * percent}
	span := tagger.Classifier{Name: "span", Table: spans, Scale: spanShare * percent}

	var reasons []tagger.Reason
	g := work.scorer.Text.Graph
	reasons, p.begin = begin.Explain(reasons, w.cascade.token.All, g, run.First)
	reasons, p.end = end.Explain(reasons, w.cascade.token.All, g, run.Last)
	if at >= 0 { // A starter's pair has these scores raised to the floor.
		p.begin, p.end = proposed[at].begin, proposed[at].end
	}
	work.annotate([]pair{p})
	reasons, p.span = span.Explain(reasons, w.cascade.span, g, 1)
	work.collectAgreement(proposed)
	for i, key := range work.agreement.features(&p) {
		if weight := spans.Weight(key, 0); weight != 0 {
			p.agreement += weight
			reasons = append(reasons, tagger.Reason{
				Classifier: "agreement",
				Feature:    agreementNames[i],
				Weight:     float64(weight) / winnow.One,
			})
		}
	}
	if w.slots[slot].starter != starter.None {
		reasons = work.explainBlend(reasons, &p, &w.slots[slot])
	}
	return work.finalScore(&p, &w.slots[slot]), reasons
}
