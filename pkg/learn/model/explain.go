package model

import (
	"context"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/learn/internal/explain"
	"github.com/thresh-ie/thresh/pkg/learn/internal/kinds"
	"github.com/thresh-ie/thresh/pkg/learn/internal/label"
	"github.com/thresh-ie/thresh/pkg/learn/internal/quality"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/winnow"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// DefaultReasons is how many reasons an explanation gives, unless it is asked for another number.
const DefaultReasons = 12

// outcomeMessages say in words what each outcome of an explanation means.
var outcomeMessages = map[string]string{
	"given":               "Extraction gives it.",
	"corrected":           "A correction of this text gives it.",
	"corrected_otherwise": "A correction of this text says otherwise.",
	"other_kind":          "The document is taken to be of another kind.",
	"not_in_layout":       "The document's layout is known, and does not have this slot here.",
	"crosses_header":      "It includes a header's label, or crosses a header's edge.",
	"fragment":            "It is only a part of a number.",
	"fits_no_record":      "It fits none of the records.",
	"never_proposed":      "It was never proposed: its first or last token is unlikely, or it is too long.",
	"below_threshold":     "Its confidence is below the slot's threshold.",
	"overlapped":          "A better span overlaps it.",
}

// Explain says what extraction does with any range as a filler of a slot, and what the tagger's weights
// make of it. A limit of zero means DefaultReasons.
func (m *Served) Explain(
	ctx context.Context, doc *document.Document, span *threshv1.Span, limit int,
) (*threshv1.Explanation, error) {
	x, err := m.begin(ctx, doc)
	if err != nil {
		return nil, err
	}
	defer m.end(x)
	r, err := label.Locate(span, doc, x.offsets)
	if err != nil {
		return nil, fault.New(fault.BadRequest, "%w", err)
	}
	tables := x.view.tables
	index := tables.slotIndex(span.GetLabel())
	if index < 0 {
		return nil, fault.New(fault.BadRequest, "the model has no slot %.80q", span.GetLabel())
	}
	if err := x.run(ctx); err != nil {
		return nil, err
	}
	var search tagger.Search
	x.needs[index].None = false // The weights are explained even if something else settles the slot.
	score, reasons, err := search.Explain(ctx, tables.weights, doc, index, r, x.needs...)
	if err != nil {
		return nil, err
	}
	outcome, confidence := x.outcomeOf(index, r)
	isAsked := func(c tagger.Candidate) bool { return c.Slot == index && c.Range == r }
	if outcome == "never_proposed" && slices.ContainsFunc(search.Candidates, isAsked) {
		// It was proposed, and its odds were too low for extraction to keep it.
		leads := !slices.ContainsFunc(search.Candidates, func(c tagger.Candidate) bool {
			return c.Slot == index && c.Score > score
		})
		outcome, confidence = "below_threshold", winnow.Sigmoid(tables.slots[index].calibration.LogOdds(score, leads))
	}
	if outcome == "given" && x.slots[index].source == byLayout {
		reasons = slices.Insert(reasons, 0, layoutReason("where this layout has the slot", confidence))
	}
	explanation := x.explanation(outcome, confidence, reasons, limit)
	explanation.Statements = x.statements(explain.Span(doc, r, span.GetLabel(), reasons), limit)
	explanation.Threshold = float32(tables.slots[index].quality.Threshold(tables.slots[index].settings.GetPrecision()))
	return explanation, nil
}

// outcomeOf returns what a finished extraction did with a range, and its confidence if it weighed it.
func (x *extraction) outcomeOf(slot int, r document.Range) (outcome string, confidence float64) {
	source := x.slots[slot].source
	if at := slices.IndexFunc(x.chosen, func(c choice) bool { return c.slot == slot && c.at == r }); at >= 0 {
		if source == byCorrection {
			return "corrected", float64(x.chosen[at].confidence)
		}
		return "given", float64(x.chosen[at].confidence)
	}
	odds := x.odds().of(slot, r)
	switch {
	case source == byCorrection || x.isWrong(slot, r):
		return "corrected_otherwise", 0
	case source == byKind:
		return "other_kind", 0
	case source == byLayout:
		return "not_in_layout", 0
	case label.WrittenLinesOf(x.doc).Confined(r) != r:
		return "crosses_header", 0
	case x.view.tables.slots[slot].takesAmounts() && label.IsFragment(x.doc.Text, r):
		return "fragment", 0
	case odds == unproposed:
		return "never_proposed", 0
	case odds < x.view.tables.slots[slot].threshold:
		return "below_threshold", winnow.Sigmoid(odds)
	case !slices.ContainsFunc(x.chosen, func(c choice) bool { return c.at.Overlaps(r) }):
		return "fits_no_record", winnow.Sigmoid(odds)
	}
	return "overlapped", winnow.Sigmoid(odds)
}

// ExplainKind says why a document is or is not taken for a kind. A limit of zero means DefaultReasons.
func (m *Served) ExplainKind(
	ctx context.Context, doc *document.Document, kind string, limit int,
) (*threshv1.Explanation, error) {
	x, err := m.begin(ctx, doc)
	if err != nil {
		return nil, err
	}
	defer m.end(x)
	kind = label.KindName(kind)
	x.recognise()
	kinds.ReadWords(&x.words, doc)
	confidence, reasons, known := x.view.tables.kinds.Explain(doc, &x.words, kind)
	if !known {
		return nil, fault.New(fault.BadRequest, "the model has not been taught the kind %.80q", kind)
	}
	outcome := "other_kind"
	switch {
	case x.correctedKind == kind:
		outcome, confidence = "corrected", 1
	case x.correctedKind != "":
		outcome, confidence = "corrected_otherwise", 0
	case x.kind.Name == kind:
		outcome, confidence = "given", x.kind.Confidence
	default:
		confidence = min(confidence, 1-x.kind.Confidence)
	}
	if outcome == "given" && x.layout.Conclusive && x.layout.Kind == kind {
		reasons = slices.Insert(reasons, 0, layoutReason("the kind of this layout", x.layout.Confidence))
	}
	explanation := x.explanation(outcome, confidence, reasons, limit)
	explanation.Statements = x.statements(explain.Kind(doc, reasons), limit)
	return explanation, nil
}

func layoutReason(feature string, confidence float64) tagger.Reason {
	return tagger.Reason{Classifier: "layout", Feature: feature, Weight: quality.LogOdds(min(confidence, 0.9999))}
}

func (x *extraction) explanation(
	outcome string, confidence float64, reasons []tagger.Reason, limit int,
) *threshv1.Explanation {
	explanation := &threshv1.Explanation{
		ModelVersion: x.view.head.version,
		Confidence:   float32(confidence),
		Outcome:      outcome,
		Message:      outcomeMessages[outcome],
	}
	for _, reason := range firstOf(reasons, limit) {
		explanation.Reasons = append(explanation.Reasons, &threshv1.Reason{
			Classifier: reason.Classifier,
			Feature:    reason.Feature,
			Text:       reason.Text,
			Weight:     float32(reason.Weight),
		})
	}
	return explanation
}

func (x *extraction) statements(all []explain.Statement, limit int) (messages []*threshv1.Statement) {
	for _, statement := range firstOf(all, limit) {
		message := &threshv1.Statement{Words: statement.Words, Weight: float32(statement.Weight)}
		for _, r := range statement.Evidence {
			message.Evidence = append(message.Evidence, &threshv1.Span{
				Start: int32(x.offsets.Point(r.Start)), End: int32(x.offsets.Point(r.End)),
			})
		}
		messages = append(messages, message)
	}
	return messages
}

// firstOf returns the first of a list. A limit of zero means DefaultReasons.
func firstOf[T any](all []T, limit int) []T {
	if limit <= 0 {
		limit = DefaultReasons
	}
	return all[:min(limit, len(all))]
}
