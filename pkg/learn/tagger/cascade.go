package tagger

import (
	"errors"

	"github.com/thresh-ie/thresh/pkg/learn/feature"
	"github.com/thresh-ie/thresh/pkg/learn/winnow"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// CascadeSettings are what a recipe may decide about the cascade tagger, besides its features.
type CascadeSettings struct {
	Token winnow.Balanced `yaml:"token"`
	Span  winnow.Balanced `yaml:"span"`
	// A candidate needs a begin and an end score above Floor, and their sum above PairFloor.
	Floor     float64 `yaml:"floor"`
	PairFloor float64 `yaml:"pair_floor"`
	// Repeats is how often a corrected document is learned again, at most, until it comes out right.
	Repeats int `yaml:"repeats"`
	// MaxFeatures caps each of a slot's two tables.
	MaxFeatures int `yaml:"max_features"`
}

// DefaultCascadeSettings returns the settings that a recipe starts from.
func DefaultCascadeSettings() CascadeSettings {
	return CascadeSettings{
		Token: winnow.Balanced{Rate: 0.2, Damping: 0.01, Slack: 0.005},
		Span:  winnow.Balanced{Rate: 0.1, Damping: 0.01, Slack: 0.005},
		Floor: -5, PairFloor: -8, Repeats: 8, MaxFeatures: 500_000,
	}
}

func (s CascadeSettings) check() error {
	within := func(x, low, high float64) bool { return x >= low && x <= high }
	for _, rule := range []winnow.Balanced{s.Token, s.Span} {
		if !within(rule.Rate, 0.001, 1) || !within(rule.Damping, 1e-6, 100) || !within(rule.Slack, 1e-6, 0.4) {
			return errors.New("rate must be from 0.001 to 1, damping from 0.000001 to 100, and slack from 0.000001 to 0.4")
		}
	}
	switch {
	case !within(s.Floor, -10, 0) || !within(s.PairFloor, -20, 0):
		return errors.New("floor must be from -10 to 0, and pair_floor from -20 to 0")
	case s.Repeats < 0 || s.Repeats > 32:
		return errors.New("repeats must be from 0 to 32")
	case s.MaxFeatures < 100 || s.MaxFeatures > 10_000_000:
		return errors.New("max_features must be from 100 to 10000000")
	}
	return nil
}

// cascade works in two levels, for each slot alone. One classifier says that a filler begins at
// a token, and another that it ends there. Likely begins pair with likely ends, and a third
// classifier scores each pair whole.
type cascade struct {
	CascadeSettings
	spans      *annotate.Spans
	gap        *graph.Attribute
	token      *tokenFeatures
	span       *feature.Plan
	workspaces pool[cascadeWorkspace]
}

// NewCascade returns the cascade tagger. The schema must have the given Spans among its annotators.
func NewCascade(schema *graph.Schema, spans *annotate.Spans, token, span []feature.Feature, settings CascadeSettings, cacheBytes int) (Tagger, error) {
	c := &cascade{CascadeSettings: settings, spans: spans, token: newTokenFeatures(schema, token, cacheBytes), span: feature.NewPlan(span)}
	c.gap = schema.Attribute(c.token.Token, "gap")
	parts := append(c.token.parts(), c.span.Parts()...)
	c.workspaces.create = func() *cascadeWorkspace {
		return &cascadeWorkspace{cascade: c, tokenScorer: tokenScorer{tokenFeatures: c.token, graph: graph.New(schema, parts...)}}
	}
	return c, settings.check()
}

func (*cascade) Units(slots []string) [][]string { return eachAlone(slots) }

func eachAlone(slots []string) [][]string {
	units := make([][]string, len(slots))
	for i := range slots {
		units[i] = slots[i : i+1 : i+1]
	}
	return units
}

func (*cascade) Decides() bool { return false }

// plainExample is just the document. Sensing it again costs less than keeping its features.
type plainExample struct{ *document.Document }

func (e plainExample) Bytes() int { return len(e.Text) + 96*len(e.Structure) }

func (*cascade) Prepare(doc *document.Document) Example { return plainExample{doc} }
