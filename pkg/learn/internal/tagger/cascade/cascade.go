// Package cascade is the default tagger. It finds each slot's fillers in three stages:
//
//  1. One classifier scores each token as the beginning of a filler, and another as its end.
//     Likely begins are paired with likely ends (pairs.go), and the best pairs are kept (shortlist.go).
//  2. A third classifier scores each pair as a whole span (propose.go).
//  3. Each pair's score is adjusted by how the slot's other pairs scored (agree.go).
//
// A slot with a starter also scores what that finds (starter.go), and blends the two opinions (blend.go).
//
// Begin with the method propose in propose.go, which runs the stages both for serving (weights.go)
// and for training (learn.go).
package cascade

import (
	"encoding/binary"

	"github.com/thresh-ie/thresh/pkg/learn/internal/feature"
	"github.com/thresh-ie/thresh/pkg/learn/internal/starter"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/tokens"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/workspace"
	"github.com/thresh-ie/thresh/pkg/learn/internal/winnow"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// slotColumns is the number of a slot's token classifiers: tokens.Begin and tokens.End.
const slotColumns = 2

type cascade struct {
	settings   Settings
	spans      *annotate.Spans
	gap, lower *graph.Attribute
	token      *tokens.Features
	span       *feature.Program
	pool       *workspace.Pool[*proposer]
	starters   map[string]starter.Starter // by slot
}

// New returns the tagger. The schema must have the given Spans among its annotators. Each workspace
// caches so many bytes of sums.
func New(
	schema *graph.Schema, spans *annotate.Spans, token, span []feature.Feature, settings Settings, cacheBytes int,
) (tagger.Tagger, error) {
	c := &cascade{
		settings: settings,
		spans:    spans,
		token:    tokens.NewFeatures(schema, token, cacheBytes),
		span:     feature.NewProgram(span),
	}
	c.gap = schema.Attribute(c.token.Word.From, "gap")
	c.lower = schema.Attribute(c.token.Word.To, "lower")
	parts := append(c.span.Parts(), c.lower)
	c.pool = &workspace.Pool[*proposer]{
		New: func() *proposer { return &proposer{cascade: c, scorer: c.token.NewScorer(parts...)} },
	}
	return c, settings.check()
}

func (c *cascade) WithStarters(bySlot map[string]starter.Starter) tagger.Tagger {
	started := *c
	started.starters = bySlot
	return &started
}

func (*cascade) Units(slots []string) [][]string { return tagger.EachAlone(slots) }

func (*cascade) Decides() bool { return false }

// slotModel is what scoring needs of a slot, besides its token classifiers.
type slotModel struct {
	spans   *winnow.Table // the weights of the span and the agreement features
	profile profile
	starter starter.Starter
	blend   blend // if it has a starter
}

// floors returns the floors of the slot's own pairs. They rise with the say of its starter, since few
// of those pairs can then win.
func (s *slotModel) floors(settings *Settings) (floor, pairFloor int32) {
	const mostRise = 3
	floor, pairFloor = settings.floors(s.profile.age)
	rise := winnow.Fixed(mostRise * min(s.blend[termStarter], 1))
	return floor + rise, pairFloor + 2*rise
}

// maxDistance returns how many tokens a pair's end may lie after its begin.
func (s *slotModel) maxDistance(settings *Settings) uint32 {
	return s.profile.longest + 1 + uint32(settings.Schedule.forAge(youngTokens, s.profile.age))
}

// proposes says whether the slot can have candidates.
func (s slotModel) proposes() bool { return s.profile.longest > 0 || s.starter != starter.None }

// profile is what a slot has seen so far, which decides how widely it looks for fillers.
type profile struct {
	longest    uint32 // the tokens in the longest filler, or zero until one is taught
	age        uint32 // the number of examples, up to the setting young_examples
	paragraphs bool   // some filler held a blank line
}

// A profile is stored as the header of a slot's patches and state. From the lowest bit up, it has
// one bit for paragraphs, six for the age, and the rest for the longest filler.
const (
	profileBytes = 4
	maxAge       = 1<<6 - 1
)

func (p profile) encode(header []byte) {
	packed := p.longest<<7 | p.age<<1
	if p.paragraphs {
		packed++
	}
	binary.LittleEndian.PutUint32(header, packed)
}

func decodeProfile(header []byte) profile {
	packed := binary.LittleEndian.Uint32(header)
	return profile{longest: packed >> 7, age: packed >> 1 & maxAge, paragraphs: packed&1 != 0}
}
