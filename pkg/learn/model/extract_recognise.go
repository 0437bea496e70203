package model

import (
	"github.com/thresh-ie/thresh/pkg/learn/internal/kinds"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
)

// trustedLayout is the confidence from which a layout decides a slot, and the tagger does not.
const trustedLayout = 0.7

// recognise finds the document's kind and layout, and so the source of each slot that is not corrected.
func (x *extraction) recognise() {
	tables := x.view.tables
	if tables.layouts.InUse() || len(tables.groups) > 0 {
		kinds.ReadWords(&x.words, x.doc)
	} else {
		kinds.ReadFirstWords(&x.words, x.doc, tables.kinds.WordsUsed())
	}
	if x.correctedKind != "" {
		x.kind = tables.kinds.Named(x.correctedKind)
	} else {
		x.kind = tables.kinds.Classify(x.doc, &x.words)
	}
	x.layout, _ = x.matcher.Match(tables.layouts, x.doc, &x.words, x.kind.Name)
	if x.layout.Conclusive && x.correctedKind == "" {
		x.kind = x.kindByLayout()
	}
	for i := range x.slots {
		outcome := &x.slots[i]
		if x.layout.Slots != nil && outcome.convention == 0 {
			outcome.convention = x.layout.Slots[i].Convention
		}
		switch {
		case outcome.source == byCorrection:
		case !x.kind.Fills(i):
			outcome.source = byKind
		case x.layoutDecides(i):
			outcome.source = byLayout
		}
	}
}

// kindByLayout lets a conclusive layout overrule the classifier, whose weights all documents share.
// So a correction of one sender's newsletter cannot hide another's orders.
func (x *extraction) kindByLayout() kinds.Decision {
	weights, decision := x.view.tables.kinds, x.kind
	byLayout := kinds.Decision{Name: decision.Name, Confidence: decision.Confidence, Certainty: 1}
	if x.layout.Kind != "" {
		byLayout = weights.Named(x.layout.Kind)
		byLayout.Confidence = x.layout.Confidence
	}
	if byLayout.Name == decision.Name {
		byLayout.Confidence = max(byLayout.Confidence, decision.Confidence)
	}
	return byLayout
}

// layoutDecides says whether the layout alone gives a slot's fillers. If the slot takes several and the
// layout has only ever had one, it cannot tell where others would stand.
func (x *extraction) layoutDecides(slot int) bool {
	if x.layout.Slots == nil {
		return false
	}
	found := x.layout.Slots[slot]
	return found.Confidence >= trustedLayout && (found.Several || !x.view.tables.slots[slot].settings.GetMultiple())
}

// findNeeds notes, for each slot, which of the tagger's candidates can change the result.
func (x *extraction) findNeeds() {
	needs := x.needs[:0]
	for i, outcome := range x.slots {
		need := tagger.Need{None: outcome.source != byTagger}
		if outcome.source == byLayout && x.layout.Slots[i].Open {
			need = tagger.Need{Options: x.matcher.Options(i)}
		}
		needs = append(needs, need)
	}
	for _, a := range x.answers {
		for _, occurrences := range a.labels.Fillers {
			if len(occurrences) > 1 {
				needs[a.slot] = tagger.Need{Options: append(needs[a.slot].Options, occurrences...)}
			}
		}
	}
	x.needs = needs
}

// chooseByLayout chooses the fillers of the slots that the layout decides.
func (x *extraction) chooseByLayout() {
	const mostForAGuess = 0.6
	const afterTheFirst = 0.999 // so that a field takes the likeliest filler
	for i := range x.slots {
		outcome := &x.slots[i]
		if outcome.source != byLayout {
			continue
		}
		found := x.layout.Slots[i]
		fillers, guessed := x.matcher.Fillers(x.doc, i, x.candidates)
		outcome.best, outcome.guessed = found.Confidence, guessed
		if guessed {
			outcome.best = min(outcome.best, mostForAGuess)
		}
		if outcome.best < x.view.tables.slots[i].settings.GetPrecision() {
			outcome.withheld = len(fillers) > 0
			continue
		}
		confidence := outcome.best
		for _, r := range fillers {
			if !x.isWrong(i, r) && x.claims.Free(r) {
				x.choose(choice{at: r, slot: i, record: noRecord, confidence: float32(confidence)})
				confidence = outcome.best * afterTheFirst
			}
		}
	}
}
