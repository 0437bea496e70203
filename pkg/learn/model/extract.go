package model

import (
	"context"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/wire"
	"github.com/thresh-ie/thresh/pkg/learn/internal/decode"
	"github.com/thresh-ie/thresh/pkg/learn/internal/kinds"
	"github.com/thresh-ie/thresh/pkg/learn/internal/layouts"
	"github.com/thresh-ie/thresh/pkg/learn/internal/quality"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/normalize"
)

// extraction is the work on one document. It keeps its memory from one document to the next.
//
// Each slot gets its fillers from one source, which is the first of these that has a say: a correction
// of this very text, the document's kind, its layout, and the tagger.
type extraction struct {
	view    view
	doc     *document.Document
	content string // the hash of the text
	offsets document.Offsets
	words   words.Text
	slots   []slotOutcome

	answers         []slotAnswer
	wrong           map[tagger.Candidate]bool // the ranges that corrections call wrong, without scores
	correctedKind   string
	kindByAssistant bool
	byPerson        bool // a person's correction has a say in a slot or the kind
	kind            kinds.Decision
	matcher         layouts.Matcher
	layout          layouts.Found // the zero value if the document has no known layout

	needs      []tagger.Need // by slot
	search     tagger.Search
	candidates []tagger.Candidate // the search's; once calibrated, their scores are log-odds
	leaders    []int              // by slot, the index of its best candidate
	claims     decode.Claims
	chosen     []choice
	grouping   grouping
}

// source is what decides a slot's fillers in one document.
type source int

const (
	byTagger source = iota
	byLayout
	byKind // documents of its kind have none
	byCorrection
)

// slotOutcome is how one slot fared in a document.
type slotOutcome struct {
	source      source
	convention  normalize.Convention
	byAssistant bool // an assistant's correction has a say in it
	given       bool
	guessed     bool // its layout left open which occurrence is meant
	withheld    bool // its layout has fillers, with less than the slot's wanted precision
	cut         bool // a limit left out a filler that might have been given

	// These sum up its candidates.
	certainty quality.Certainty
	best      float64 // the highest confidence
	closest   float64 // the closest call, as the chance of the less likely outcome
}

// Extract returns what the served version finds in a document. The caller adds the id,
// meta, revision, order key and cursor. A field shares its spans with the list of spans.
// If a limit left anything out, a warning says so. Extract stops promptly when ctx ends.
func (m *Served) Extract(ctx context.Context, doc *document.Document) (*threshv1.Result, error) {
	result, err := m.extract(ctx, doc)
	if err == nil {
		setDocument(result, doc)
	}
	return result, err
}

// ExtractBare is Extract without the document's text and structure.
func (m *Served) ExtractBare(ctx context.Context, doc *document.Document) (*threshv1.Result, error) {
	result, err := m.extract(ctx, doc)
	if err == nil {
		bare := *doc
		bare.Structure = nil
		if len(doc.Annotations) == 0 {
			bare.Text = "" // Only annotations would need it, to convert their offsets.
		}
		setDocument(result, &bare)
		result.Text = ""
	}
	return result, err
}

// setDocument gives a result its document, whose warnings come before the result's own.
func setDocument(result *threshv1.Result, doc *document.Document) {
	own := result.Warnings
	wire.SetDocument(result, doc)
	result.Warnings = slices.Concat(result.Warnings, own)
}

func (m *Served) extract(ctx context.Context, doc *document.Document) (*threshv1.Result, error) {
	x, err := m.begin(ctx, doc)
	if err != nil {
		return nil, err
	}
	defer m.end(x)
	if err := x.run(ctx); err != nil {
		return nil, err
	}
	result := &threshv1.Result{
		Model:        m.name,
		ModelVersion: x.view.head.version,
		ContentHash:  x.content,
		Fingerprint:  x.view.tables.engine.fingerprint,
		Corrected:    x.byPerson,
		Assistant:    x.hasAssistant(),
		Untrained:    x.view.head.corrections == 0,
		Doubt:        float32(x.uncertainty()),
		Warnings:     x.warnings(),
		Spans:        x.spans(),
	}
	if x.kind.Name != "" {
		result.Kind = &threshv1.Kind{Name: x.kind.Name, Confidence: float32(x.kindConfidence())}
	}
	x.setFields(result)
	x.setStatus(result)
	return result, nil
}

// begin takes the served version for a document, and looks up what corrections say of its text.
// The caller must call end.
func (m *Served) begin(ctx context.Context, doc *document.Document) (*extraction, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	content, offsets := document.Hash(doc.Text), document.NewOffsets(doc.Text)
	v, err := m.read()
	if err != nil {
		return nil, err
	}
	x := m.extractions.Get().(*extraction)
	x.view, x.doc, x.content, x.offsets = v, doc, content, offsets
	x.slots = append(x.slots[:0], make([]slotOutcome, len(v.tables.slots))...)
	x.findAnswers()
	x.view.unlockFor(doc)
	return x, nil
}

func (m *Served) end(x *extraction) {
	x.view.close()
	x.view, x.doc, x.offsets = view{}, nil, document.Offsets{}
	m.extractions.Put(x)
}

// run chooses the document's kind, spans and records.
func (x *extraction) run(ctx context.Context) error {
	x.recognise()
	x.candidates = nil
	x.findNeeds()
	if slices.ContainsFunc(x.needs, func(need tagger.Need) bool { return !need.None }) {
		if err := x.search.Run(ctx, x.view.tables.weights, x.doc, x.needs...); err != nil {
			return err
		}
		x.takeCandidates()
	}
	x.chosen = x.chosen[:0]
	x.claims.Reset()
	x.chooseAnswers()
	x.chooseByLayout()
	x.chooseGuesses()
	slices.SortFunc(x.chosen, inTextOrder)
	x.assembleRecords()
	x.discountAssistant()
	return nil
}

// warnings names the slots that may have more fillers than the result gives.
func (x *extraction) warnings() []string {
	var incomplete []string
	for i, outcome := range x.slots {
		if outcome.cut {
			incomplete = append(incomplete, x.view.tables.slots[i].name())
		}
	}
	if len(incomplete) == 0 {
		return nil
	}
	return []string{wire.IncompleteWarning(incomplete)}
}
