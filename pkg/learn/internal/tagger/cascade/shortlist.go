package cascade

import (
	"math"
	"slices"

	"github.com/thresh-ie/thresh/pkg/learn/internal/starter"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger/tokens"
	"github.com/thresh-ie/thresh/pkg/learn/internal/winnow"
)

// estimate rates a pair by its token scores, and prefers short pairs a little.
func estimate(begin, end tokens.Hit) int32 {
	distance := int32(min(end.Token-begin.Token, 20))
	return min(begin.Score, 2*winnow.One) + min(end.Score, 2*winnow.One) - distance*(winnow.One/20)
}

func byEstimate(a, b pair) int {
	if a.estimate != b.estimate {
		return int(b.estimate) - int(a.estimate)
	}
	return a.run.Compare(b.run)
}

// A span score is costly, and a young slot has about a hundred pairs in a short mail. So a weak pair, whose
// estimate is no higher than weakEstimate, is served only if it is among the first of its stretch, and less than
// mostBehind below the best. A stretch has baseWeakRanks for such pairs, and one more for every tokensPerWeakRank.
const (
	weakEstimate      = -3.5 * winnow.One
	mostBehind        = 5 * winnow.One
	baseWeakRanks     = 6
	tokensPerWeakRank = 48
	// everyRank stands for no limit on weak pairs.
	everyRank = 0
	// The estimates of a slot with no more than fewExamples are too poor to choose by.
	fewExamples = 2
)

// weakRanks returns how many of the first ranks are open to weak pairs, in a stretch of so many tokens.
// A slot with a starter needs no limit, since its floors rise instead.
func (s *slotModel) weakRanks(length int) int {
	if s.profile.age <= fewExamples || s.starter != starter.None {
		return everyRank
	}
	return baseWeakRanks + length/tokensPerWeakRank
}

// countServed returns how many of a stretch's pairs are served, given them in the order of their
// estimates, and the number of ranks that are open to weak pairs.
func countServed(pairs []pair, weakRanks int) int {
	if weakRanks == everyRank {
		return len(pairs)
	}
	for rank := range pairs {
		estimate := pairs[rank].estimate
		if estimate <= weakEstimate && (rank >= weakRanks || estimate <= pairs[0].estimate-mostBehind) {
			return rank
		}
	}
	return len(pairs)
}

// shortlist keeps the pairs with the best estimates, among those at the end of a proposer's pairs.
// They arrive in the order of their begins. A young slot finds nearly every pair likely, so it is
// important that most can be passed over by their estimate alone.
type shortlist struct {
	from      int   // the index of its first pair
	limit     int   // on the number of its pairs
	weakRanks int   // for countServed
	bar       int32 // a pair that arrives now gets in only with a higher estimate
	kept      int   // by the last trim
	cut       bool  // some pair was dropped
}

// noBar is the bar of a shortlist that has dropped nothing.
const noBar = math.MinInt32

// trim sorts the shortlist's pairs, and drops those that it has no place for.
func (s *shortlist) trim(pairs []pair) []pair {
	own := pairs[s.from:]
	slices.SortFunc(own, byEstimate)
	s.kept = countServed(own[:min(len(own), s.limit)], s.weakRanks)
	if s.kept < len(own) {
		s.bar, s.cut = max(s.bar, own[s.kept].estimate), true
	}
	return pairs[:s.from+s.kept]
}

// trimIfLong trims only once there is enough to drop to make sorting worth its time.
func (s *shortlist) trimIfLong(pairs []pair) []pair {
	expected := s.limit
	if s.weakRanks != everyRank {
		expected = max(s.weakRanks, s.kept)
	}
	if len(pairs)-s.from <= 2*expected {
		return pairs
	}
	return s.trim(pairs)
}
