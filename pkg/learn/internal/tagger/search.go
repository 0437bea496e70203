package tagger

import (
	"cmp"
	"context"
	"slices"

	"github.com/thresh-ie/thresh/pkg/text/document"
)

// One slot has at most maxSlotCandidates in one document. The slots of a large model share
// allSlotsCandidates, but each may always have leastSlotCandidates.
const (
	maxSlotCandidates   = 60_000
	leastSlotCandidates = 8_000
	allSlotsCandidates  = 1_000_000
)

// Need says which of a slot's candidates are of use. A tagger may give more. The zero value asks for those that
// might be chosen on their own merit.
type Need struct {
	// None says that the slot's fillers are settled.
	None bool
	// Options are ranges that a layout or a correction allows, and among which the scores are to decide. They are
	// of use even if they are unlikely. One that the tagger could never propose gets no score.
	Options []document.Range
}

// within returns the need in a section's offsets.
func (n Need) within(part section) Need {
	moved := Need{None: n.None}
	for _, r := range n.Options {
		if part.seen.Contains(r) {
			moved.Options = append(moved.Options, within(part.seen, r))
		}
	}
	return moved
}

// Quota limits one slot's candidates in one call of [Weights.Propose].
type Quota struct {
	Need     Need
	Limit    int  // at least 1
	Exceeded bool // is set when candidates are left out, and never cleared
}

// Unlimited is more candidates than any text gives.
const Unlimited = 1 << 29

// Search finds the candidates of a document of any length, in bounded memory. The zero value is
// ready for use, and keeps its memory from one document to the next.
type Search struct {
	// Candidates are in an order that is the same everywhere.
	Candidates []Candidate

	quotas []Quota // by slot
	left   []int   // by slot, how many more candidates the document may have
}

// Run searches a document. It fails only if ctx ends, and then does so promptly. The needs are by slot,
// and may be left out.
func (s *Search) Run(ctx context.Context, weights Weights, doc *document.Document, needs ...Need) error {
	return s.run(ctx, weights, doc, needs, func(section) {})
}

// Incomplete says whether a limit left out some of a slot's candidates.
func (s *Search) Incomplete(slot int) bool { return s.quotas[slot].Exceeded }

// Explain is Run, and also scores any range as a filler of a slot, as [Weights.Explain] does. A
// range that no section sees whole has no reasons.
func (s *Search) Explain(
	ctx context.Context, weights Weights, doc *document.Document, slot int, span document.Range, needs ...Need,
) (score float64, reasons []Reason, err error) {
	err = s.run(ctx, weights, doc, needs, func(part section) {
		if part.owns(span) && part.seen.Contains(span) {
			score, reasons = weights.Explain(ctx, part.doc, s.quotas, slot, within(part.seen, span))
			moveReadings(reasons, part.seen.Start)
		}
	})
	return score, reasons, err
}

// run calls visit for each section, once its quotas are set.
func (s *Search) run(ctx context.Context, weights Weights, doc *document.Document, needs []Need, visit func(section)) error {
	slots, sections := weights.Slots(), countSections(doc)
	limit := max(leastSlotCandidates, min(maxSlotCandidates, allSlotsCandidates/max(slots, 1)))
	s.Candidates = s.Candidates[:0]
	s.quotas = s.quotas[:0]
	s.left = s.left[:0]
	for range slots {
		s.quotas = append(s.quotas, Quota{})
		s.left = append(s.left, limit)
	}
	// Half of the limit is shared equally among the sections, so that the last one keeps its best
	// candidates too. The rest goes to whichever section needs it first.
	share := limit / (2 * sections)
	for i, part := range sectionsOf(doc) {
		for slot := range s.quotas {
			s.quotas[slot].Limit = s.left[slot] - share*(sections-1-i)
		}
		for slot, need := range needs {
			s.quotas[slot].Need = need.within(part)
		}
		visit(part)
		known := len(s.Candidates)
		s.Candidates = weights.Propose(ctx, s.Candidates, part.doc, s.quotas)
		if err := ctx.Err(); err != nil {
			return err
		}
		if sections > 1 {
			s.keepOwn(known, part, len(doc.Text))
		}
	}
	return nil
}

// keepOwn moves a section's candidates, which begin at an index, to their offsets in the whole
// text. It drops those that belong to a neighbour, and those that may go on beyond the margin.
func (s *Search) keepOwn(from int, part section, textBytes int) {
	kept := s.Candidates[:from]
	for _, c := range s.Candidates[from:] {
		c.Start += part.seen.Start
		c.End += part.seen.Start
		switch {
		case !part.owns(c.Range):
		case c.End == part.seen.End && c.End < textBytes:
			s.quotas[c.Slot].Exceeded = true
		default:
			kept = append(kept, c)
			s.left[c.Slot]--
		}
	}
	s.Candidates = kept
}

// BestFirst orders candidates by falling score, and those of equal score by their range and slot.
func BestFirst(a, b Candidate) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return cmp.Or(a.Start-b.Start, a.End-b.End, a.Slot-b.Slot)
}

// KeepBest cuts candidates[from:] down to each slot's quota.
func KeepBest(candidates []Candidate, from int, quotas []Quota) []Candidate {
	found := candidates[from:]
	if !slices.ContainsFunc(quotas, func(q Quota) bool { return len(found) > q.Limit }) {
		return candidates
	}
	slices.SortFunc(found, BestFirst)
	kept, counts := candidates[:from], make([]int, len(quotas))
	for _, c := range found {
		if counts[c.Slot] == quotas[c.Slot].Limit {
			quotas[c.Slot].Exceeded = true
			continue
		}
		kept = append(kept, c)
		counts[c.Slot]++
	}
	return kept
}
