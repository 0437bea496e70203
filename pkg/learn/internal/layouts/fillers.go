package layouts

import (
	"cmp"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/internal/label"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// Where a layout leaves a slot open, each option is rated by the tagger's log-odds, less its distance.
const (
	leastOdds, mostOdds = -6, 4
	oddsPerDistance     = 0.2
	// agreementOdds is what an option gains from each alternative that gives the same text.
	agreementOdds = 1
	// maxRivals is how many of the tagger's candidates are options too.
	maxRivals = 4
)

// option is one way to fill a slot.
type option struct {
	hits  []hit
	text  string // of all the hits, folded
	score float64
}

// Options returns the ranges that the layout allows for a slot, in the document of the last Match.
func (m *Matcher) Options(slot int) []document.Range { return m.outline.rangesOf(m.best.hits[slot]) }

// Fillers returns a slot's fillers in the document of the last Match, the likeliest first. The
// candidates are the tagger's for all slots, best first and with log-odds as scores. They count only
// if the slot is open. The fillers are then a guess, unless all that the layout allows has the same text.
func (m *Matcher) Fillers(
	doc *document.Document, slot int, candidates []tagger.Candidate,
) (fillers []document.Range, guessed bool) {
	hits, stored := m.best.hits[slot], m.best.layout.Slots[slot]
	if !isOpen(stored, hits) {
		return m.outline.rangesOf(hits), false
	}
	var options []option
	for _, part := range byAlternative(hits) {
		if stored.Grouped {
			options = append(options, option{hits: part})
			continue
		}
		for i := range part {
			options = append(options, option{hits: part[i : i+1]})
		}
	}
	own := len(options)
	odds := map[document.Range]float64{}
	for _, c := range candidates {
		if _, seen := odds[c.Range]; c.Slot != slot || seen {
			continue
		}
		odds[c.Range] = c.Score
		if !stored.Grouped && len(odds) <= maxRivals {
			options = m.appendRival(options, slot, c.Range)
		}
	}
	m.rate(options, own, doc, odds)
	best := slices.MaxFunc(options, func(a, b option) int { return cmp.Compare(a.score, b.score) })
	differs := func(o option) bool { return o.text != best.text }
	if stored.Grouped || !stored.Several {
		return m.outline.rangesOf(best.hits), slices.ContainsFunc(options[:own], differs)
	}
	others := slices.DeleteFunc(slices.Clone(hits), func(h hit) bool {
		return h.overlaps(best.hits[0].run) || h.context.Alternative != hits[0].context.Alternative
	})
	isOwn := slices.ContainsFunc(options[:own], func(o option) bool { return !differs(o) })
	return m.outline.rangesOf(slices.Concat(best.hits, others)), !isOwn
}

// isOpen says whether a layout alone does not settle a slot's fillers.
func isOpen(slot *threshv1.LayoutSlot, hits []hit) bool {
	if len(hits) == 0 {
		return false
	}
	return isUndecided(slot) || !slot.Grouped && (slot.Several || gradeOf(slot, hits) != gradeExact)
}

// isUndecided says whether a slot's right contexts are alternatives.
func isUndecided(slot *threshv1.LayoutSlot) bool {
	return len(slot.Right) > 0 && slot.Right[0].Alternative != 0
}

// appendRival adds a candidate of the tagger as an option, unless it stands where no filler did.
func (m *Matcher) appendRival(options []option, slot int, r document.Range) []option {
	words, ok := m.outline.runOf(r)
	if !ok {
		return options
	}
	c, stored := m.outline.contextOf(words), m.best.layout.Slots[slot]
	right, distance := c.nearest(stored.Right, stored.Weights)
	if c.resemblesWrong(stored, stored.Right[right]) {
		return options
	}
	return append(options, option{hits: []hit{{run: words, distance: distance}}})
}

// rate sets the text and the score of each option. The first few options are the layout's own.
func (m *Matcher) rate(options []option, own int, doc *document.Document, odds map[document.Range]float64) {
	support := map[string]int{}
	for i := range options {
		o := &options[i]
		var folded []byte
		for _, h := range o.hits {
			r := m.outline.rangeOf(h.run)
			folded = append(label.AppendFolded(folded, doc.Slice(r)), ' ')
			score, proposed := odds[r]
			if !proposed {
				score = leastOdds
			}
			o.score += max(leastOdds, min(score, mostOdds)) - float64(oddsPerDistance*float64(h.distance))
		}
		o.text, o.score = string(folded), o.score/float64(len(o.hits))
		if i < own {
			support[o.text]++
		}
	}
	for i := range options {
		options[i].score += float64(agreementOdds * support[options[i].text])
	}
}

func (o *outline) rangesOf(hits []hit) []document.Range {
	ranges := make([]document.Range, len(hits))
	for i, h := range hits {
		ranges[i] = o.rangeOf(h.run)
	}
	return ranges
}
